env: pytorch
format: files
recipes: {stock: A planted fault}
