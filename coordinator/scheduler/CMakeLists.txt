paddock_folder(
  USES proto/machine coordinator/results/diagnosis coordinator/campaign/strategies)
