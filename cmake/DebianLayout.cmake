# Run by CPack on the staged files: where Debian's conventions differ from a plain install's.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
if(CPACK_GENERATOR STREQUAL "DEB" AND EXISTS ${share}/zsh)
  # Debian's zsh looks in site-functions only under /usr/local.
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  execute_process(COMMAND gzip -9n ${share}/man/man1/tensoreval.1 COMMAND_ERROR_IS_FATAL ANY)
endif()
