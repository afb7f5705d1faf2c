env: uninstallable
format: files
recipes: {stock: A planted fault}
