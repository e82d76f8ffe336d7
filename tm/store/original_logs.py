"""Queries on the original XML of imported recordings, which is stored compressed."""

from compression import zstd

from sqlalchemy import insert, select

from tm.errors import DamagedStoreError
from tm.store.database import Connection, Store
from tm.store.schema.log import original_logs

_COMPRESSION_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 9,
    zstd.CompressionParameter.checksum_flag: 1,
}


def save_original_log(store: Store, recording_id: int, xml: str) -> None:
    """Store `xml` with the recording. Compression runs before the write lock is taken."""
    data = zstd.compress(xml.encode(), options=_COMPRESSION_OPTIONS)
    with store.begin_write() as connection:
        connection.execute(insert(original_logs), {"recording_id": recording_id, "data": data})


def load_original_log(connection: Connection, recording_id: int) -> str | None:
    """Return the XML stored for `recording_id`, or None if there is none."""
    query = select(original_logs.c.data).where(original_logs.c.recording_id == recording_id)
    data = connection.scalar(query)
    try:
        return None if data is None else zstd.decompress(data).decode()
    except zstd.ZstdError as error:
        raise DamagedStoreError(f"The stored XML of recording {recording_id} is corrupt; restore a backup.") from error
