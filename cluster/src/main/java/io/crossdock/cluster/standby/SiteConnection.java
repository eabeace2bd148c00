package io.crossdock.cluster.standby;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Text;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Tls;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLSocket;
import org.slf4j.LoggerFactory;

/**
 * A connection to the other site, over mutual TLS. The caller sends one frame with a {@link Verb}, and reads the frames of the
 * answer. A frame is its kind, its length and its bytes. One thread uses it and blocks, and any may close it.
 */
final class SiteConnection implements Closeable {
    /** What the caller wants. It is sent by name. */
    enum Verb {
        DESCRIBE,
        STATUS,
        CUT,
        COPY,
        YIELD,
        PROMOTE
    }

    /** The other side has understood, and says no. */
    static final class Refused extends IOException {
        private static final long serialVersionUID = 1;

        Refused(String why) {
            super(why);
        }
    }

    private static final String GREETING = "crossdock-standby/1";
    private static final int DATA = 0;
    private static final int REFUSAL = 1;
    static final int HANDSHAKE_MILLIS = 5_000;
    private static final int SILENCE_MILLIS = 60_000;

    private final Socket plain;
    private final DataInputStream in;
    private final DataOutputStream out;

    private SiteConnection(Socket plain, Tls tls, boolean calling) throws IOException {
        this.plain = plain;
        plain.setTcpNoDelay(true);
        // A time-out for each read would let a stranger keep the handshake going for ever.
        CompletableFuture<Void> deadline = closeAfter(HANDSHAKE_MILLIS);
        SSLSocket secured = tls.secure(plain, calling);
        in = new DataInputStream(new BufferedInputStream(secured.getInputStream()));
        out = new DataOutputStream(new BufferedOutputStream(secured.getOutputStream()));
        out.writeUTF(GREETING);
        out.flush();
        if (!in.readUTF().equals(GREETING)) {
            throw new IOException("it speaks another version of the standby's protocol");
        }
        deadline.complete(null);
        plain.setSoTimeout(SILENCE_MILLIS);
    }

    static SiteConnection dial(Endpoint address, Tls tls) throws IOException {
        Socket socket = new Socket();
        try {
            socket.connect(new InetSocketAddress(address.host(), address.port()), HANDSHAKE_MILLIS);
            return new SiteConnection(socket, tls, true);
        } catch (IOException e) {
            socket.close();
            throw new IOException(
                    "cannot reach " + address + ": " + (e instanceof EOFException ? "it hung up" : e.getMessage()), e);
        }
    }

    static SiteConnection accept(Socket socket, Tls tls) throws IOException {
        return new SiteConnection(socket, tls, false);
    }

    private CompletableFuture<Void> closeAfter(long millis) {
        CompletableFuture<Void> done = new CompletableFuture<Void>().orTimeout(millis, TimeUnit.MILLISECONDS);
        done.exceptionally(late -> {
            close();
            return null;
        });
        return done;
    }

    /** For an answer that may take any time. */
    void waitForEver() throws IOException {
        plain.setSoTimeout(0);
    }

    /** Returns the first frame of the answer. */
    ByteBuf ask(Verb verb, Consumer<ByteBuf> fields) throws IOException {
        send(frame -> {
            Binary.writeText(frame, verb.name());
            fields.accept(frame);
        });
        return receive();
    }

    void send(Consumer<ByteBuf> frame) throws IOException {
        send(Unpooled.wrappedBuffer(Binary.encode(frame)));
    }

    void send(ByteBuf frame) throws IOException {
        send(DATA, frame);
    }

    /** Ends an answer, at any point. */
    void refuse(String why) throws IOException {
        send(REFUSAL, Unpooled.copiedBuffer(why, UTF_8));
    }

    /** A socket has no time-out for writing, and a standby that has stopped reading must not keep files open for ever. */
    private void send(int kind, ByteBuf frame) throws IOException {
        CompletableFuture<Void> deadline = closeAfter(SILENCE_MILLIS + frame.readableBytes() / 100L);
        try {
            out.writeByte(kind);
            out.writeInt(frame.readableBytes());
            frame.getBytes(frame.readerIndex(), out, frame.readableBytes());
            out.flush();
        } finally {
            deadline.complete(null);
        }
    }

    ByteBuf receive() throws IOException {
        try {
            int kind = in.readByte();
            int length = in.readInt();
            byte[] bytes = in.readNBytes(Math.max(0, length));
            if (bytes.length != length) {
                throw new EOFException();
            } else if (kind != DATA) {
                throw new Refused(Text.printable(new String(bytes, UTF_8)));
            }
            return Unpooled.wrappedBuffer(bytes);
        } catch (EOFException e) {
            throw new IOException("the other side hung up", e);
        }
    }

    @Override
    public void close() {
        try {
            plain.close();
        } catch (IOException e) {
            LoggerFactory.getLogger(SiteConnection.class).debug("Cannot close a connection", e);
        }
    }
}
