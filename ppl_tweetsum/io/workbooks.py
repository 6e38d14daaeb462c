"""Read Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Iterator

import fastexcel
import polars as pl

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io.account import InputLog
from ppl_tweetsum.io.headers import HEADER_ROWS, find_header, without_empty_rows
from ppl_tweetsum.io.mapping import LINE, Piece
from ppl_tweetsum.io.options import ReadOptions
from ppl_tweetsum.io.streams import check_document_size


def read_workbook(data: bytes, options: ReadOptions, log: InputLog) -> Iterator[Piece]:
    """Yield every sheet that holds posts."""
    log.unit = "row"
    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            check_document_size(
                sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
            )
        book = fastexcel.read_excel(data)
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    except (fastexcel.FastExcelError, zipfile.BadZipFile):
        raise InputError(
            "it is not a workbook that can be read. If it is a ZIP archive, unpack it."
        ) from None
    problems = {}
    for name, sheet in sheets.items():
        try:
            place, names, platform = find_header(sheet.head(HEADER_ROWS).rows(), options)
        except InputError as error:
            problems[name] = error
            continue
        sheet.columns = names
        table = sheet.with_columns(pl.int_range(1, pl.len() + 1).alias(LINE)).slice(place + 1)
        yield Piece(without_empty_rows(table), platform)
    if problems and len(problems) == len(sheets):
        raise next(iter(problems.values()))
    if skipped := [name for name in problems if len(sheets[name])]:
        log.note(f"sheets without columns for a text and a time were left out: {', '.join(skipped)}.")
