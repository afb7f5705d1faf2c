env: webdataset
format: tar
recipes: {stock: A planted fault}
