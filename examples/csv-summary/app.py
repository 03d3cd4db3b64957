"""A plugin that reads with plain `open`. The host preopens the folders that it was granted."""

import csv
import heapq
from collections import Counter

import wit_world
from componentize_py_types import Err
from wit_world import Column, Request, Summary


class WitWorld(wit_world.WitWorld):
    def csv_summary(self, request: Request) -> Summary:
        try:
            return summarise(request.file_path, request.delimiter)
        except FileNotFoundError:
            raise Err(f"not-found: there is no {request.file_path}. Check the path.") from None
        except PermissionError:
            raise Err(f"denied: {request.file_path} may not be read.") from None
        except (OSError, UnicodeError, csv.Error) as error:
            raise Err(f"unsupported: {error}. Give a CSV file in UTF-8.") from None


def summarise(path: str, delimiter: str | None) -> Summary:
    with open(path, encoding="utf-8", newline="") as file:
        header = file.readline().removeprefix("\ufeff")
        delimiter = delimiter or max(",;\t", key=header.count)
        names = next(csv.reader([header], delimiter=delimiter), [])
        counts: list[Counter[str]] = [Counter() for _ in names]
        rows = 0
        for row in filter(None, csv.reader(file, delimiter=delimiter)):
            rows += 1
            for seen, value in zip(counts, row, strict=False):
                if value.strip():
                    seen[value.strip()] += 1
    return Summary(rows, [column(*pair, rows) for pair in zip(names, counts, strict=True)])


def column(name: str, seen: Counter[str], rows: int) -> Column:
    try:
        numbers = [float(value) for value in seen.elements()]
    except ValueError:
        numbers = []
    span = (min(numbers), sum(numbers) / len(numbers), max(numbers)) if numbers else None
    commonest = heapq.nlargest(3, seen, key=seen.__getitem__)
    return Column(name, rows - seen.total(), len(seen), commonest, span)
