package io.crossdock.amqp.v091.session;

import io.crossdock.amqp.v091.codec.AmqpError;
import io.crossdock.amqp.v091.codec.FrameWriter;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.amqp.v091.topology.VirtualHosts;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Conversions;
import io.crossdock.api.Futures;
import io.crossdock.api.Limits;
import io.crossdock.api.Refusal;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads one client's frames and hands them to its channels. It stops reading while too much is unconfirmed, waits in
 * the channels, or is unsent to a client that goes on asking.
 */
public final class ClientConnection implements ConnectionHandler {
    private static final long CLOSE_PATIENCE_MILLIS = 3_000;
    private static final long MAX_WAITING_BYTES = 4 << 20;
    private static final long MAX_UNSENT_ANSWER_BYTES = 8 << 20;

    final Connection connection;
    final FrameWriter frames;
    final Handshake handshake;
    final Limits limits;
    final Conversions conversions;

    /** Its exclusive queues, by their names in core. */
    final Set<String> exclusiveQueues = new HashSet<>();

    private final AdapterHost host;
    private final Map<Integer, Channel> channels = new HashMap<>();
    private @Nullable VirtualHost virtualHost;
    private @Nullable MethodType reading;
    private long waitingBytes;
    private long arrivingBytes;
    private long answeredBytes;
    private boolean started;
    private boolean paused;
    private boolean blocked;

    /** From here on only the closing handshake is read. */
    private boolean closing;

    /** The node is going, and the client is expected to carry on elsewhere. */
    private boolean sentAway;

    public ClientConnection(AdapterHost host, VirtualHosts virtualHosts, Connection connection) {
        this.host = host;
        this.connection = connection;
        this.limits = host.limits();
        this.conversions = host.conversions();
        this.frames = new FrameWriter(connection);
        this.handshake = new Handshake(host, virtualHosts, connection, frames);
    }

    @Override
    public void received(ByteBuf in) {
        if (!started) {
            started = true;
            in.skipBytes(Long.BYTES);
            handshake.start();
        }
        while (!paused && connection.isOpen() && in.readableBytes() >= FrameWriter.START_BYTES) {
            int start = in.readerIndex();
            long size = in.getUnsignedInt(start + 3);
            // Some clients count only the payload against the limit, and RabbitMQ lets them.
            if (size > frames.frameMax) {
                abandon("a frame of " + size + " bytes is over frame_max (" + frames.frameMax + ")");
            } else if (in.readableBytes() < size + FrameWriter.OVERHEAD_BYTES) {
                return;
            } else if (in.getUnsignedByte(start + FrameWriter.START_BYTES + (int) size) != FrameWriter.END) {
                abandon("a frame does not end where its size says");
            } else {
                in.skipBytes((int) size + FrameWriter.OVERHEAD_BYTES);
                take(in.getByte(start), in.getUnsignedShort(start + 1), in.slice(start + FrameWriter.START_BYTES, (int)
                        size));
            }
        }
    }

    private void take(int type, int number, ByteBuf payload) {
        try {
            reading = null;
            Method method = type == FrameWriter.METHOD ? Method.read(payload) : null;
            reading = method == null ? null : method.type();
            if (method != null && number == 0) {
                control(method);
            } else if (!closing) {
                dispatch(type, number, method, payload);
            }
        } catch (AmqpError | Refusal error) {
            fail(AmqpError.from(error), reading);
        }
    }

    private void dispatch(int type, int number, @Nullable Method method, ByteBuf payload) {
        if (type == FrameWriter.HEARTBEAT && number == 0) {
            return;
        }
        if (type != FrameWriter.HEARTBEAT && (type < FrameWriter.METHOD || type > FrameWriter.BODY)) {
            throw ReplyCode.FRAME_ERROR.error("unknown frame type " + type);
        }
        if (type == FrameWriter.HEARTBEAT || number == 0 || virtualHost == null) {
            throw ReplyCode.UNEXPECTED_FRAME.error("a frame of type " + type + " is out of place on channel " + number);
        }
        Channel channel = channels.get(number);
        if (channel != null) {
            channel.take(type, method, payload);
        } else if (reading == MethodType.CHANNEL_OPEN) {
            if (number > handshake.channelMax) {
                throw ReplyCode.NOT_ALLOWED.error(
                        "channel " + number + " is over channel_max (" + handshake.channelMax + ")");
            }
            try {
                connection.memory().holdState("channel", Channel.HEAP_BYTES);
            } catch (Refusal full) {
                throw ReplyCode.RESOURCE_ERROR.error(full.detail());
            }
            Channel opened = new Channel(this, number, virtualHost);
            channels.put(number, opened);
            opened.send(MethodType.CHANNEL_OPEN_OK.with((Object) new byte[0]));
        } else if (reading != MethodType.CHANNEL_CLOSE_OK) {
            throw ReplyCode.CHANNEL_ERROR.error("channel " + number + " is not open; expected 'channel.open'");
        }
    }

    private void control(Method method) {
        if (method.type() == MethodType.CONNECTION_CLOSE) {
            closing = true;
            finishChannels().onComplete(done -> {
                frames.method(0, MethodType.CONNECTION_CLOSE_OK.with());
                connection.close(CloseReason.CLIENT, "the client closed it");
            });
        } else if (closing) {
            if (method.type() == MethodType.CONNECTION_CLOSE_OK) {
                connection.close(CloseReason.REFUSED, "the client acknowledged an error");
            }
        } else if (virtualHost != null && method.type() == MethodType.CONNECTION_UPDATE_SECRET) {
            updateSecret(method);
        } else if (virtualHost != null) {
            throw ReplyCode.COMMAND_INVALID.error(method.type().label() + " is out of place on channel 0");
        } else {
            handshake.take(method).onSuccess(this::greeted).onFailure(this::refuseLogin);
        }
    }

    private void updateSecret(Method method) {
        host.renew(connection, handshake.session(), method.bytes("secret")).onComplete(renewed -> {
            if (renewed.failed()) {
                fail(AmqpError.from(renewed.cause()), method.type());
            } else if (!closing) {
                frames.method(0, MethodType.CONNECTION_UPDATE_SECRET_OK.with());
            }
        });
    }

    private void greeted(@Nullable VirtualHost chosen) {
        if (chosen != null) {
            virtualHost = chosen;
            handshake.session().onPressure(this::pressureChanged);
        }
    }

    private void refuseLogin(Throwable failure) {
        if (failure instanceof AmqpError error) {
            fail(error, MethodType.CONNECTION_OPEN);
        } else if (handshake.clientCan("authentication_failure_close")) {
            fail(AmqpError.from(failure), null);
        } else {
            Refusal refusal = Refusal.from(failure);
            connection.close(CloseReason.of(refusal), refusal.detail());
        }
    }

    /** Tells the client, and closes when it answers or has had time to. */
    void fail(AmqpError error, @Nullable MethodType cause) {
        if (!closing) {
            closing = true;
            List.copyOf(channels.values()).forEach(Channel::release);
            frames.method(0, error.asClose(MethodType.CONNECTION_CLOSE, cause));
            CloseReason reason = error.code == ReplyCode.RESOURCE_ERROR ? CloseReason.LIMIT : CloseReason.REFUSED;
            String detail = String.valueOf(error.getMessage());
            connection.loop().schedule(CLOSE_PATIENCE_MILLIS, () -> connection.close(reason, detail));
        }
    }

    /** The next frame cannot be found, so no answer is awaited. */
    private void abandon(String problem) {
        fail(ReplyCode.FRAME_ERROR.error(problem), null);
        connection.close(CloseReason.REFUSED, problem);
    }

    /** What the client sent before it closed still takes effect. */
    private Future<Void> finishChannels() {
        if (virtualHost != null) {
            handshake.session().refuseWhenBlocked();
        }
        return Futures.forEach(List.copyOf(channels.values()).stream(), Channel::finish)
                .transform(finished -> handshake.closeSession());
    }

    void forget(int channel) {
        if (channels.remove(channel) != null) {
            connection.memory().holdState("channel", -Channel.HEAP_BYTES);
        }
    }

    /** Counts commands that wait in a channel; a negative size takes them off again. */
    void addWaiting(long sizeBytes) {
        waitingBytes += sizeBytes;
        connection.memory().holdInput(sizeBytes);
        pace();
    }

    /** Counts the memory of messages whose last frame has not come. */
    void addArriving(long sizeBytes) {
        arrivingBytes += sizeBytes;
        connection.memory().holdInput(sizeBytes);
        if (sizeBytes > 0 && arrivingBytes > Math.max(4 << 20, 2L * limits.messageBytes())) {
            throw ReplyCode.RESOURCE_ERROR.error(
                    "the unfinished messages of all channels are over twice limits.messageSize");
        }
    }

    /** Counts what the client asked for and has not read. Deliveries do not count, since their consumers pause. */
    void answered(int sizeBytes) {
        if (!connection.isWritable()) {
            answeredBytes += sizeBytes;
            pace();
        }
    }

    private void pressureChanged() {
        if (blocked != handshake.session().isBlocked() && !closing) {
            blocked = !blocked;
            if (handshake.clientCan("connection.blocked")) {
                String why = "low on disk: see limits.minFreeDisk and limits.queueDiskPercent";
                frames.method(
                        0, blocked ? MethodType.CONNECTION_BLOCKED.with(why) : MethodType.CONNECTION_UNBLOCKED.with());
            }
        }
        pace();
    }

    private void pace() {
        boolean wanted = !closing
                && virtualHost != null
                && (waitingBytes > MAX_WAITING_BYTES
                        || answeredBytes > MAX_UNSENT_ANSWER_BYTES
                        || handshake.session().isCongested());
        if (wanted != paused) {
            paused = wanted;
            connection.pauseReading(wanted);
        }
    }

    @Override
    public void writable() {
        answeredBytes = 0;
        List.copyOf(channels.values()).forEach(channel -> channel.deliveries.flow());
        pace();
    }

    @Override
    public void readIdle() {
        connection.close(CloseReason.IDLE, "two heartbeats were missed");
    }

    @Override
    public void writeIdle() {
        frames.heartbeat();
    }

    @Override
    public void revoked(Refusal why) {
        fail(ReplyCode.CONNECTION_FORCED.error(why.detail()), null);
    }

    @Override
    public void evicted(Refusal why) {
        fail(ReplyCode.RESOURCE_ERROR.error(why.detail()), null);
    }

    boolean isInCluster() {
        return host.cluster().members() > 1;
    }

    boolean isSentAway() {
        return sentAway;
    }

    @Override
    public boolean owesAnswers() {
        return channels.values().stream().anyMatch(Channel::isBusy);
    }

    @Override
    public Future<?> leaving() {
        sentAway = true;
        List<Channel> open = List.copyOf(channels.values());
        open.forEach(channel -> channel.publishing.flushConfirms());
        return Futures.forEach(open.stream(), Channel::release).transform(released -> handshake.closeSession());
    }

    @Override
    public void stopping() {
        sentAway = true;
        fail(ReplyCode.CONNECTION_FORCED.error(String.valueOf(host.whyDraining())), null);
    }

    @Override
    public void closed(String reason) {
        closing = true;
        finishChannels();
    }
}
