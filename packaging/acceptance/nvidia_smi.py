"""What nvidia-smi says of the cards. It is only ever queried."""

from __future__ import annotations

from dataclasses import dataclass

from transcript import Failed, Transcript


@dataclass
class Card:
    number: str
    uuid: str
    name: str
    driver: str
    compute_mode: str
    mig_mode: str


@dataclass
class Use:
    share: float | None  # From 0 to 1.
    mebibytes: float | None


def query(transcript: Transcript, what: str, fields: str, *, quiet: bool = True) -> list[list[str]]:
    command = ["nvidia-smi", f"--query-{what}={fields}", "--format=csv,noheader,nounits"]
    commas = fields.count(",")
    rows = [line.split(", ", commas) for line in transcript.run(command, quiet=quiet).splitlines()]
    return [row for row in rows if len(row) == commas + 1]  # It prints warnings among the rows.


def list_cards(transcript: Transcript) -> list[Card]:
    fields = "index,uuid,name,driver_version,compute_mode,mig.mode.current"
    return [Card(*row) for row in query(transcript, "gpu", fields, quiet=False)]


def choose_card(transcript: Transcript, cards: list[Card], wanted: str | None) -> Card:
    """The probe takes almost all of a card's memory, so it must be nobody's."""
    processes = query(transcript, "compute-apps", "gpu_uuid,process_name")
    busy = {uuid for uuid, program in processes if "nvidia-cuda-mps" not in program}
    candidates = [card for card in cards if wanted in (None, card.number, card.uuid)]
    if not candidates:
        raise Failed(f"nvidia-smi lists no GPU {wanted or 'at all'}")
    for card in candidates:
        if card.uuid not in busy and card.mig_mode != "Enabled":
            return card
    raise Failed(f"{f'GPU {wanted}' if wanted else 'every GPU'} is in use, or in MIG mode")


def programs_on(transcript: Transcript, card: Card) -> dict[str, str]:
    """By process id."""
    processes = query(transcript, "compute-apps", "gpu_uuid,pid,process_name")
    return {pid: program for uuid, pid, program in processes if uuid == card.uuid}


def read_use(transcript: Transcript, card: Card) -> Use:
    def number(text: str, unit: float) -> float | None:
        return float(text) / unit if text.isdigit() else None  # Or else it is like "[N/A]".

    for uuid, percent, mebibytes in query(transcript, "gpu", "uuid,utilization.gpu,memory.used"):
        if uuid == card.uuid:
            return Use(number(percent, 100), number(mebibytes, 1))
    raise Failed(f"nvidia-smi no longer lists {card.uuid}")
