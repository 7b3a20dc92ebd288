"""Object storage, against moto's S3 server on loopback. boto3 fills the bucket and reads it back."""

import json
import os
import threading
import uuid

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from moto.server import create_backend_app
from processes import finish, job, write_shards
from shards import encoded, manifest, read_files, samples, write_files, write_tar
from werkzeug.serving import make_server


class Bucket:
    def __init__(self):
        self.name, self.refused = uuid.uuid4().hex, None
        self._s3 = create_backend_app("s3")
        self.server = make_server("127.0.0.1", 0, self._answer, threaded=True)
        self._client = boto3.client("s3", endpoint_url=f"http://127.0.0.1:{self.server.port}", region_name="us-east-1")
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self._client.create_bucket(Bucket=self.name)

    def _answer(self, request, start):
        if self.refused and self.refused in request["QUERY_STRING"]:
            start("403 Forbidden", [])
            return [b"<Error><Code>AccessDenied</Code><Message>over the quota</Message></Error>"]
        return self._s3(request, start)

    def address(self, path, user=""):
        return (
            f"s3://{user}{self.name}/{path}?scheme=http&region=us-east-1&endpoint_override=127.0.0.1:{self.server.port}"
        )

    def put(self, folder, files):
        for name, data in files.items():
            self._client.put_object(Bucket=self.name, Key=f"{folder}/{name}", Body=data)

    def get(self, key):
        return self._client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def files(self, folder):
        keys = [one["Key"] for one in self._client.list_objects_v2(Bucket=self.name, Prefix=folder)["Contents"]]
        wanted = [key for key in keys if ".iwmf-" not in key and not key.endswith("/")]
        return {key.removeprefix(f"{folder}/"): self.get(key) for key in wanted}


@pytest.fixture
def bucket():
    yield (bucket := Bucket())
    bucket.server.shutdown()


@pytest.fixture
def files(source):
    write_shards(source, 2, 5)
    write_tar(source / "large.tar", samples(0, 1) | {"00000.bin": os.urandom(25 << 20)})  # it is uploaded in parts
    pq.write_table(pa.table({"id": [1, 2], "image": [encoded(1), encoded(2)]}), source / "a.parquet")
    write_files(source, {"loose/a b+é%20.jpg": encoded(3), "README.md": b"# Faces\n", "empty.txt": b"", "a.gz": b"?"})
    return read_files(source)


def test_the_real_command_reads_and_writes_a_bucket(command, bucket, files, source, target):
    bucket.put("raw", files)
    with job(bucket.address("raw"), bucket.address("clean"), "--cpus", 2) as process:
        finish(process)
    command(source, target)
    assert bucket.files("clean") == read_files(target)
    found = json.loads(bucket.get("clean/.iwmf-manifest.json"))
    assert found == manifest(target) | {"source": f"s3://{bucket.name}/raw"}


@pytest.mark.parametrize("fault", ["source", "upload"])
def test_a_shard_that_fails_late_leaves_no_object_and_the_job_goes_on(command, bucket, files, source, fault):
    if fault == "source":
        (source / "large.tar").write_bytes(files["large.tar"] + b"?" * 512)
    else:
        bucket.refused = "partNumber=2"
    assert "large.tar: the shard was not written" in command(source, bucket.address("clean"), status=1)
    assert set(bucket.files("clean")) == set(files) - {"large.tar"}
    assert "other settings" in command(source, bucket.address("clean"), "--window", 5, status=2)

    (source / "large.tar").write_bytes(files["large.tar"])
    bucket.refused = None
    command(source, bucket.address("clean"))
    assert command.done == ["large.tar"]


def test_one_object_a_target_inside_the_source_and_keys_in_the_address(command, bucket, files, target):
    bucket.put("raw", {name: files[name] for name in ("000.tar", "README.md")})
    printed = command(bucket.address("raw/000.tar", "test-key:test-secret@"), target)
    assert list(read_files(target)) == ["000.tar"]
    assert "test-secret" not in printed + json.dumps(manifest(target))
    for _ in range(2):
        command(bucket.address("raw"), bucket.address("raw/clean"))
    assert command.done == []
    assert "no such file or folder" in command(bucket.address("missing"), target, status=1)
