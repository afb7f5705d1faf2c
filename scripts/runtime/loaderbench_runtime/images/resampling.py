"""Crops and resizes images of different sizes together, which torch's own operators cannot.

All lie end to end in one buffer, so that one running sum gives the mean of any stretch of any line.
An output pixel is the mean of the stretch that it covers, of at least one pixel. That is area
resampling where a crop shrinks, and bilinear where it grows.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


def cropped_and_resized(images: Sequence[Tensor], draws: Any, rows: int, size: int) -> Tensor:
    """Resamples images of 3 x H x W.

    `draws` has a tensor for each field, and `rows` sums `down`.
    """
    count, device = len(images), images[0].device
    pixels = torch.cat([each.reshape(-1) for each in images])

    # Across. A line is a row of a crop, in one of the planes that the images' channels make.
    image = torch.arange(3 * count, device=device) // 3
    plane_starts, down = _starts((draws.width * draws.height)[image]), draws.down[image]
    first_lines = _starts(down)
    plane = torch.repeat_interleave(down, output_size=3 * rows)
    row, owner = torch.arange(3 * rows, device=device) - first_lines[plane], image[plane]
    starts = plane_starts[plane] + (draws.top[owner] + row) * draws.width[owner] + draws.left[owner]
    columns = _resampled(pixels, starts, draws.across[owner], size)

    # Down. A line is now a column of a plane, and a flip only takes those in the other order.
    column = torch.arange(size, device=device)
    column = torch.where(draws.flipped.bool()[image, None], size - 1 - column, column)
    starts, lengths = column * (3 * rows) + first_lines[:, None], down[:, None].expand(-1, size)
    done = _resampled(columns.reshape(-1), starts.reshape(-1), lengths.reshape(-1), size)
    return done.view(size, count, 3, size).permute(1, 2, 0, 3).contiguous()


def _starts(lengths: Tensor) -> Tensor:
    return lengths.cumsum(0) - lengths


def _resampled(values: Tensor, starts: Tensor, lengths: Tensor, size: int) -> Tensor:
    """Resamples each line to `size` values, which run down the columns of the result."""
    sums = values.cumsum(0, dtype=torch.int32)  # it may wrap round, which no difference notices
    starts, lengths = starts.int(), lengths.int()
    step = lengths / size
    centres = (torch.arange(size, device=values.device)[:, None] + 0.5) * step
    half = step.clamp(min=1) / 2
    low, high = (centres - half).clamp(min=0), torch.minimum(centres + half, lengths)

    def up_to(edge: Tensor) -> tuple[Tensor, Tensor]:
        """The sum through the pixel that the edge cuts, and the part of that past the edge."""
        pixel = torch.minimum(edge.int(), lengths - 1)
        place = starts + pixel
        return sums[place], (pixel + 1 - edge) * values[place]

    (to_low, past_low), (to_high, past_high) = up_to(low), up_to(high)
    mean = (to_high - to_low + past_low - past_high) / (high - low)
    return mean.round().clamp(0, 255).to(torch.uint8)
