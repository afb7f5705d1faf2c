plugins: [mine]
experiments:
  rivals: {datasets: [random], loaders: [plain, webdataset, webdataset-old]}
