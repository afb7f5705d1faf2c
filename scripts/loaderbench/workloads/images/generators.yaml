# Each generator, with the typical bytes of its images.
random: 39000
imagenet-like: 130000
ffhq-like: 400000
laion-like: 30000
images-markers: 150000  # for audits
