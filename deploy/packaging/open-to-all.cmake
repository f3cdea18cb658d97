# CPack makes folders with the builder's umask, which could shut users out of them.
execute_process(COMMAND chmod -R go=u-w ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
