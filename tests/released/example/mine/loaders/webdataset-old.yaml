env: webdataset-old
format: tar
package: webdataset
recipes:
  stock: As webdataset, in version 0.2.111
