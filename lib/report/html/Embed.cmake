# Compiles the HTML report's style sheet and scripts into tensoreval_report.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             ${CMAKE_CURRENT_LIST_DIR}/page.css ${CMAKE_CURRENT_LIST_DIR}/widgets.js
             ${CMAKE_CURRENT_LIST_DIR}/page.js)
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.css page_style)
file(READ ${CMAKE_CURRENT_LIST_DIR}/widgets.js page_widgets)
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.js page_layout)
set(page_script "${page_widgets}\n${page_layout}")
configure_file(${CMAKE_CURRENT_LIST_DIR}/assets.h.in generated/html_assets.h @ONLY)
target_include_directories(tensoreval_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
