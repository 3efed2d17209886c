"""A pin in words: how its settings differ from the current ones."""

from rnca_gui.data.labels import plural
from rnca_gui.settings import settings_of
from rnca_gui.settings.text import format_number, setting_words
from rnca_gui.studies.faces.snapshot import FacesSnapshot, Pin
from rnca_gui.studies.faces.spec import FacesSpec


def pin_title(number: int, pin: Pin, snapshot: FacesSnapshot) -> str:
    return f"Pin {number}: {', '.join(pin_differences(pin, snapshot)) or _lam_words(pin)}"


def curve_title(number: int, pin: Pin, snapshot: FacesSnapshot) -> str:
    """A curve runs through every λ, so the pin's own is named only if nothing else differs."""
    others = [words for words in pin_differences(pin, snapshot) if words != _lam_words(pin)]
    return f"Pin {number}: {', '.join(others) or _lam_words(pin)}"


def pin_detail(pin: Pin, snapshot: FacesSnapshot) -> str:
    return f"Pinned with {'; '.join(pin_differences(pin, snapshot)) or 'the current settings'}."


def pin_differences(pin: Pin, snapshot: FacesSnapshot) -> list[str]:
    """Only the settings that bear on RNCA's result. λ comes first."""
    own, now, found = pin.spec.alone(), snapshot.spec.alone(), []
    if own.train.replace(label=None) != now.train.replace(label=None):
        same_name = pin.task.train.dataset.name == snapshot.task.train.dataset.name
        found.append("other import choices" if same_name else pin.task.train.dataset.name)
    if pin.task.label != snapshot.task.label:
        found.append(pin.task.label)
    if own.test != now.test:
        found.append(f"tested on {pin.task.test.dataset.name}")
    elif own.class_map != now.class_map:
        found.append("other matched classes")
    if own.corrections != now.corrections:
        count = len(own.corrections)
        found.append(plural(count, "correction") if count else "no corrections")
    found += [
        setting_words(declared, getattr(own, name))
        for name, declared in settings_of(FacesSpec).items()
        if name != "lam"
        and declared.group != "Compare"
        and getattr(own, name) != getattr(now, name)
    ]
    return found if pin.fit.lam == snapshot.rnca.lam else [_lam_words(pin), *found]


def _lam_words(pin: Pin) -> str:
    return f"λ = {format_number(pin.fit.lam)}"
