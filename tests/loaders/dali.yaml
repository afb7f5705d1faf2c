own_operators: true
refusals:
  moved-and-padded-boxes: cannot pad
  own-function: no function of a PIL image
  private-ca: trusts only /etc/pki
