package io.crossdock.amqp.v091.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.FrameWriter;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.amqp.v091.message.Original;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.internal.net.NetSocketInternal;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetClientOptions;
import io.vertx.core.net.NetSocket;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.parsetools.RecordParser;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A bridge's connection, with one channel: the handshake, the frames and the heartbeats. Owned by one loop. */
abstract class RabbitLink implements Connector.Link {
    static final int CHANNEL = 1;

    private static final int HEARTBEAT_SECONDS = 30;
    private static final long CLOSE_MILLIS = 1_000;

    final AdapterHost host;
    final Connector.Target target;
    final Loop loop;
    final Promise<Void> opened = Promise.promise();
    int frameMax = FrameWriter.FRAME_MAX;

    private final Connector.Events events;
    private final boolean tls;
    private final NetClient client;
    private final ByteBuf output = Unpooled.buffer();
    private final Promise<Void> ended = Promise.promise();
    private @Nullable NetSocket socket;
    private @Nullable RecordParser parser;
    private Loop.@Nullable Timer beating;
    private long heardMillis;
    private boolean paused;
    private boolean closing;

    /** The type of the frame whose payload is being read, or zero between frames. */
    private int frameType;

    /** The method whose content is arriving. A body that is too large to be read is passed over, and then is null. */
    private @Nullable Method awaitingContent;

    private BasicProperties properties = BasicProperties.NONE;
    private byte @Nullable [] original;
    private long missingBytes;

    RabbitLink(AdapterHost host, Connector.Target target, Connector.Events events) {
        this.host = host;
        this.target = target;
        this.events = events;
        loop = host.currentLoop();
        tls = target.url().getScheme().endsWith("s");
        NetClientOptions options = new NetClientOptions().setSsl(tls).setHostnameVerificationAlgorithm("HTTPS");
        if (!target.trust().isEmpty()) {
            options.setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(target.trust())));
        }
        client = host.vertx().createNetClient(options);
    }

    /** Takes a method of the channel, from {@code channel.open-ok} on. */
    abstract void received(Method method);

    /** Takes a method with content, laid out as {@link Original}. That is null if it was too large to be read. */
    abstract void received(Method method, BasicProperties sent, byte @Nullable [] whole);

    final Connector.Link start() {
        client.connect(target.port(tls ? 5671 : 5672), target.url().getHost())
                .onFailure(this::fail)
                .onSuccess(connected -> {
                    socket = connected;
                    connected.closeHandler(gone -> {
                        fail(new IOException("the connection was lost"));
                        ended.tryComplete();
                    });
                    parser = RecordParser.newFixed(FrameWriter.START_BYTES, connected)
                            .exceptionHandler(this::fail)
                            .handler(this::read);
                    connected.write(Buffer.buffer().appendLong(FrameWriter.PROTOCOL_HEADER));
                    heardMillis = loop.steadyMillis();
                });
        return this;
    }

    private void read(Buffer piece) {
        heardMillis = loop.steadyMillis();
        try {
            if (frameType != 0) {
                int type = frameType;
                frameType = 0;
                requireNonNull(parser).fixedSizeMode(FrameWriter.START_BYTES);
                frame(type, Unpooled.wrappedBuffer(piece.getBytes(0, piece.length() - 1)));
            } else if (piece.getByte(0) < FrameWriter.METHOD
                    || piece.getByte(0) > FrameWriter.HEARTBEAT
                    || piece.getUnsignedInt(3) > Connector.MAX_HELD_BYTES) {
                throw Refusal.unavailable("the other side does not speak AMQP 0-9-1" + (tls ? "" : ", or wants TLS"));
            } else {
                frameType = piece.getByte(0);
                requireNonNull(parser).fixedSizeMode(piece.getInt(3) + 1);
            }
        } catch (RuntimeException e) {
            requireNonNull(parser).pause();
            fail(new IOException(e.getMessage(), e));
        }
    }

    private void frame(int type, ByteBuf payload) {
        if (type == FrameWriter.METHOD) {
            dispatch(Method.read(payload));
            return;
        } else if (type == FrameWriter.HEARTBEAT || closing) {
            return;
        }
        Method method = awaitingContent;
        if (method == null || (type == FrameWriter.BODY && payload.readableBytes() > missingBytes)) {
            throw ReplyCode.UNEXPECTED_FRAME.error("the other broker sent content that it had not announced");
        } else if (type == FrameWriter.HEADER) {
            missingBytes = payload.skipBytes(Integer.BYTES).readLong();
            properties = new BasicProperties(ByteBufUtil.getBytes(payload), 0);
            original = Long.compareUnsigned(missingBytes, Connector.maxReadBytes(host.limits())) > 0
                    ? null
                    : Original.allocate(properties, (int) missingBytes);
        } else {
            int length = payload.readableBytes();
            if (original != null) {
                payload.readBytes(original, (int) (original.length - missingBytes), length);
            }
            missingBytes -= length;
        }
        if (missingBytes == 0) {
            byte[] whole = original;
            awaitingContent = null;
            original = null;
            received(method, properties, whole);
        }
    }

    private void dispatch(Method method) {
        switch (method.type()) {
            case CONNECTION_START -> send(0, logIn());
            case CONNECTION_TUNE -> tune(method);
            case CONNECTION_OPEN_OK -> send(CHANNEL, MethodType.CHANNEL_OPEN.with(""));
            case CONNECTION_CLOSE, CHANNEL_CLOSE -> fail(reason(method));
            case CONNECTION_CLOSE_OK -> ended.tryComplete();
            case CONNECTION_BLOCKED ->
                events.heldUp("the other broker has blocked its publishers: " + method.text("reason"));
            case CONNECTION_UNBLOCKED -> events.heldUp(null);
            case BASIC_DELIVER, BASIC_RETURN -> awaitingContent = method;
            default -> received(method);
        }
    }

    private Method logIn() {
        Map<String, ?> capabilities = Map.of(
                "consumer_cancel_notify",
                true,
                "connection.blocked",
                true,
                "authentication_failure_close",
                true,
                "basic.nack",
                true,
                "publisher_confirms",
                true);
        byte[] about = FieldTable.encode(
                Map.of("product", "Crossdock", "connection_name", target.id(), "capabilities", capabilities));
        return MethodType.CONNECTION_START_OK.with(
                about, "PLAIN", ("\0" + target.user() + "\0" + target.password()).getBytes(UTF_8), "en_US");
    }

    private void tune(Method offer) {
        long offered = offer.number("frameMax");
        frameMax = (int) (offered == 0 ? frameMax : Math.max(4_096, Math.min(offered, frameMax)));
        send(0, MethodType.CONNECTION_TUNE_OK.with(CHANNEL, frameMax, HEARTBEAT_SECONDS));
        send(
                0,
                MethodType.CONNECTION_OPEN.with(
                        target.options().getOrDefault(RabbitConnector.VIRTUAL_HOST, "/"), "", false));
        beat();
    }

    private void beat() {
        beating = loop.schedule(HEARTBEAT_SECONDS * 500L, () -> {
            if (!paused && loop.steadyMillis() - heardMillis > HEARTBEAT_SECONDS * 2_000L) {
                fail(new IOException("the other broker has been silent for " + 2 * HEARTBEAT_SECONDS + " s"));
            } else {
                write(FrameWriter::heartbeat);
                beat();
            }
        });
    }

    /** Only a failed precondition of a publish, such as its size or its user id, is the fault of a message. */
    private static Exception reason(Method close) {
        String text = "the other broker closed the "
                + (close.type() == MethodType.CHANNEL_CLOSE ? "channel: " : "connection: ") + close.text("text");
        return close.type() != MethodType.CHANNEL_CLOSE
                ? Refusal.busy(text)
                : close.number("code") == ReplyCode.PRECONDITION_FAILED.number
                        ? Refusal.invalid(text)
                        : Refusal.busy(text);
    }

    final void send(int channel, Method method) {
        write(out -> out.method(channel, method));
    }

    /** What one turn of the loop writes leaves together. */
    final void write(Handler<FrameWriter> frames) {
        if (!output.isReadable()) {
            loop.execute(this::flush);
        }
        FrameWriter out = new FrameWriter(output);
        out.frameMax = frameMax;
        frames.handle(out);
    }

    private void flush() {
        Buffer bytes = Buffer.buffer(ByteBufUtil.getBytes(output));
        output.clear().capacity(Math.min(output.capacity(), FrameWriter.FRAME_MAX));
        if (socket != null) {
            socket.write(bytes).onFailure(this::fail);
        }
    }

    final void fail(Throwable why) {
        if (!closing) {
            opened.tryFail(why);
            events.failed(why);
        }
    }

    @Override
    public final void pause(boolean value) {
        paused = value;
        heardMillis = loop.steadyMillis();
        if (parser != null && value) {
            parser.pause();
        } else if (parser != null) {
            // Resuming hands over what has been read, which must not happen within the bridge's own call.
            loop.execute(() -> {
                if (!paused) {
                    requireNonNull(parser).resume();
                }
            });
        }
    }

    @Override
    public final Future<?> opened() {
        return opened.future();
    }

    /** An orderly close makes sure that the last acknowledgements have counted. */
    @Override
    public final Future<?> close() {
        closing = true;
        if (beating != null) {
            beating.cancel();
        }
        if (socket != null) {
            send(0, MethodType.CONNECTION_CLOSE.with(200, "the bridge has stopped", 0, 0));
            pause(false);
        }
        Loop.Timer patience = loop.schedule(socket == null ? 0 : CLOSE_MILLIS, ended::tryComplete);
        return ended.future().onComplete(done -> {
            patience.cancel();
            if (socket instanceof NetSocketInternal open) {
                // A broker that has stopped reading would hold Vert.x's own close for ever.
                open.channelHandlerContext().close();
            }
            client.close();
        });
    }
}
