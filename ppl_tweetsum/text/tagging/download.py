"""Unpack one package of conda-forge: `python download.py FILE FOLDER` prints the archive's SHA-256.

This runs as a child process, because py-rattler can crash at interpreter exit.
"""

import asyncio
import os
import sys


async def download(file: str, folder: str) -> str:
    from rattler import Channel, Client
    from rattler.package_streaming import download_and_extract

    url = Channel("conda-forge").base_url + file
    sha256, _ = await download_and_extract(Client(timeout=300), url, folder)  # type: ignore[arg-type]
    return sha256.hex()


if __name__ == "__main__":
    print(asyncio.run(download(*sys.argv[1:])), flush=True)
    os._exit(0)
