paddock_folder(
  USES coordinator/service/members coordinator/service/submissions
       coordinator/service/queries coordinator/bisect)
