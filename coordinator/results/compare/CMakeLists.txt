paddock_folder(
  USES coordinator/results/table
  LINKS Eigen3::Eigen)
