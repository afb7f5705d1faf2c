env: pytorch
description: All samples end to end in one file, with an index
