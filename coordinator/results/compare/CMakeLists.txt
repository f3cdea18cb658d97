paddock_folder(
  USES coordinator/results/records
  LINKS Eigen3::Eigen)
