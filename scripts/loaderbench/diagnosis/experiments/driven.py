"""The recorder under `check`, where a driver stands in for the training loop."""

from dataclasses import replace
from typing import Any

from loaderbench.diagnosis.events import TIMED, Delivery, Site, Start
from loaderbench.diagnosis.experiments.driver import Driver
from loaderbench.diagnosis.recording.epoch_audit import Depth
from loaderbench.diagnosis.recording.recorder import Recorder


class DrivenRecorder(Recorder):
    def __init__(self, driver: Driver) -> None:
        super().__init__()
        self.driver = driver

    def note_iterator(self, iterator: Any, result: None, loader: Any) -> None:
        if experiment := self.driver.experiment:
            depth = Depth.WITHIN_ALLOWANCE if experiment == TIMED else Depth.WHOLE
            self._depth = depth if self.driver.reads else Depth.KEYS_ONLY
            super().note_iterator(iterator, result, loader)

    def _note_step(self, _optimizer: Any) -> None:
        """No loop trains here."""

    def _site_of(self, loader: Any) -> Site:
        return replace(super()._site_of(loader), experiment=self.driver.experiment)

    def _record(self, event: Start | Delivery, loader: Any) -> None:
        driver = self.driver
        if isinstance(event, Start):
            event.sampling, driver.begun = driver.sampling or event.sampling, loader
        else:
            event.has_stepped, event.is_evaluating = driver.trains, not driver.trains
            event.is_cycled, driver.data_loader = driver.is_cycled, loader
            event.in_step = {}
            if event.notes:
                driver.count(event.notes)
        super()._record(event, loader)
