"""Logs many clients in at once over TLS, by each protocol in turn. None tries twice, and all stay until the last is in."""

import asyncio
import base64
import resource
import ssl
import struct
import sys

count, password, hosts = int(sys.argv[1]), sys.argv[2].encode(), sys.argv[3:]
plain = b"\0admin\0" + password


def short(data):
    return struct.pack(">H", len(data)) + data


def sized(data):
    return struct.pack(">I", len(data)) + data


async def mqtt(reader, writer):
    connect = short(b"MQTT") + b"\x04\xc2\0\0" + short(b"") + short(b"admin") + short(password)
    writer.write(bytes([0x10, len(connect)]) + connect)
    assert await reader.readexactly(4) == b"\x20\x02\0\0"


async def amqp(reader, writer):
    async def method():
        size = struct.unpack(">3xI", await reader.readexactly(7))[0]
        return struct.unpack(">HH", (await reader.readexactly(size + 1))[:4])

    def send(payload):
        writer.write(b"\x01\0\0" + sized(payload) + b"\xce")

    writer.write(b"AMQP\0\0\x09\x01")
    assert await method() == (10, 10)
    send(b"\0\x0a\0\x0b" + sized(b"") + b"\x05PLAIN" + sized(plain) + b"\x05en_US")
    assert await method() == (10, 30)
    send(struct.pack(">HHHIH", 10, 31, 1, 4096, 0))
    send(b"\0\x0a\0\x28\x01/\0\0")
    assert await method() == (10, 41)


async def kafka(reader, writer):
    for key, version, body in ((17, 1, short(b"PLAIN")), (36, 0, sized(plain))):
        writer.write(sized(struct.pack(">HHI", key, version, 1) + short(b"storm") + body))
        size = struct.unpack(">I", await reader.readexactly(4))[0]
        assert (await reader.readexactly(size))[4:6] == b"\0\0"


async def rest(reader, writer):
    login = base64.b64encode(b"admin:" + password)
    writer.write(b"GET /v1/logs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Basic " + login + b"\r\n\r\n")
    assert await reader.readline() == b"HTTP/1.1 200 OK\r\n"


async def log_in(number, context):
    port, talk = ((8883, mqtt), (5671, amqp), (9093, kafka), (8443, rest))[number % 4]
    reader, writer = await asyncio.open_connection(
        hosts[number % len(hosts)], port, ssl=context, server_hostname="localhost", ssl_handshake_timeout=110
    )
    await talk(reader, writer)
    return writer


async def main():
    context = ssl.create_default_context(cafile="ca.pem")
    clients = []
    for number in range(count):
        clients.append(asyncio.create_task(log_in(number, context)))
        # One thread plays all the clients. It must answer the first while it starts the rest, or it is they that are slow.
        if number % 50 == 49:
            await asyncio.sleep(0)
    results = await asyncio.gather(*clients, return_exceptions=True)
    failures = [repr(result) for result in results if isinstance(result, Exception)]
    print(count - len(failures), "got in", *sorted(set(failures)))


most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
asyncio.run(main())
