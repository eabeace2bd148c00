package io.crossdock.benchmarks.load;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.SocketChannel;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;

/** A client's TLS over a socket. A write returns only when all is sent, so it suits traffic with little in flight. */
final class TlsChannel implements ByteChannel {
    private final SocketChannel socket;
    private final SSLEngine engine;
    private final ByteBuffer received;
    private final ByteBuffer sealed;

    /** The socket must still be blocking, for the handshake. */
    TlsChannel(SocketChannel socket, SSLContext context) throws IOException {
        this.socket = socket;
        engine = context.createSSLEngine();
        engine.setUseClientMode(true);
        received = ByteBuffer.allocate(2 * engine.getSession().getPacketBufferSize());
        sealed = ByteBuffer.allocate(engine.getSession().getPacketBufferSize());
        ByteBuffer nothing = ByteBuffer.allocate(engine.getSession().getApplicationBufferSize());
        engine.beginHandshake();
        while (engine.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING) {
            switch (engine.getHandshakeStatus()) {
                case NEED_TASK -> engine.getDelegatedTask().run();
                case NEED_WRAP -> sendRecord(ByteBuffer.allocate(0));
                default -> {
                    if (!openRecord(nothing) && socket.read(received) < 0) {
                        throw new BenchmarkFailure("the broker closed a connection in its TLS handshake");
                    }
                }
            }
        }
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        if (socket.read(received) < 0) {
            return -1;
        }
        int start = into.position();
        boolean opened = true;
        while (opened && received.position() > 0) {
            opened = openRecord(into);
        }
        return into.position() - start;
    }

    private boolean openRecord(ByteBuffer into) throws IOException {
        SSLEngineResult result = engine.unwrap(received.flip(), into);
        received.compact();
        return result.bytesConsumed() > 0;
    }

    @Override
    public int write(ByteBuffer from) throws IOException {
        int length = from.remaining();
        while (from.hasRemaining()) {
            sendRecord(from);
        }
        return length;
    }

    private void sendRecord(ByteBuffer from) throws IOException {
        if (engine.wrap(from, sealed.clear()).getStatus() != SSLEngineResult.Status.OK) {
            throw new BenchmarkFailure("the broker ended a TLS session");
        }
        sealed.flip();
        while (sealed.hasRemaining()) {
            socket.write(sealed);
        }
    }

    @Override
    public boolean isOpen() {
        return socket.isOpen();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
