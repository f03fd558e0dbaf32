#!/usr/bin/env python3
"""Writes the files that the examples read into the current directory."""

import bz2
import io
import json
import tarfile
import zipfile
from pathlib import Path


def logs() -> bytes:
    archive = io.BytesIO()
    members = {f"day{day}.log": f"day {day}: all is well\n".encode() * 250_000 for day in range(1, 7)}
    members["summary.txt"] = b"Six quiet days.\n"
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return bz2.compress(archive.getvalue())


def events() -> bytes:
    lines = (f'{{"service": "shop", "status": {500 if i % 40 == 0 else 200}}}\n' for i in range(30_000))
    return bz2.compress("".join(lines).encode(), 1)


def entities() -> bytes:
    """A dump laid out as Wikidata's is. P31 means "instance of", Q515 a city and Q532 a village."""
    lines = []
    for number in range(1, 2501):
        kind = {"mainsnak": {"datavalue": {"value": {"id": "Q532" if number % 700 else "Q515"}}}}
        entity = {"id": f"Q{number}", "labels": {"en": {"value": f"Place {number}"}}, "claims": {"P31": [kind]}}
        lines.append(json.dumps(entity, separators=(",", ":")))
    return bz2.compress(("[\n" + ",\n".join(lines) + "\n]\n").encode(), 1)


def multistream() -> tuple[bytes, bytes]:
    """A dump and its index, laid out as Wikipedia's are, with two pages to a stream."""
    dump, index = bz2.compress(b"<mediawiki>\n"), ""
    for stream in ({1: "Alder", 2: "Birch"}, {3: "Cedar", 4: "Category:Trees"}, {5: "Elm", 6: "Fir"}):
        pages = ""
        for number, title in stream.items():
            index += f"{len(dump)}:{number}:{title}\n"
            pages += f"<page><title>{title}</title><revision><text>All about {title}.</text></revision></page>\n"
        dump += bz2.compress(pages.encode())
    return dump + bz2.compress(b"</mediawiki>\n"), index.encode()


Path("logs.tar.bz2").write_bytes(logs())
Path("events.jsonl.bz2").write_bytes(events())
Path("entities.json.bz2").write_bytes(entities())
for name, data in zip(("multistream.xml.bz2", "multistream-index.txt"), multistream()):
    Path(name).write_bytes(data)
with zipfile.ZipFile("notes.zip", "w") as notes:
    notes.writestr(zipfile.ZipInfo("note.txt"), "Packed by method 12.\n", zipfile.ZIP_BZIP2)
