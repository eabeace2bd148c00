package io.crossdock.mqtt.bridge;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.internal.net.NetSocketInternal;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.mqtt.MqttClient;
import io.vertx.mqtt.MqttClientOptions;
import io.vertx.mqtt.messages.MqttConnAckMessage;
import io.vertx.mqtt.messages.codes.MqttDisconnectReasonCode;
import java.io.IOException;
import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;

/**
 * A bridge's connection to an MQTT broker, at QoS 1. It sends its own pings, since vertx-mqtt would close a connection
 * whose answer waits behind messages that are not being read. Owned by one loop.
 */
abstract class MqttBridgeLink implements Connector.Link {
    static final int FIRST_ERROR_CODE = 0x80;

    private static final long NEVER_EXPIRES = 0xffff_ffffL;
    private static final int KEEP_ALIVE_SECONDS = 60;
    private static final long PING_MILLIS = 10_000;

    final AdapterHost host;
    final Connector.Target target;
    final boolean v5;
    final MqttClient client;
    final Promise<Void> opened = Promise.promise();
    private final Connector.Events events;
    private final Loop loop;
    private final boolean tls;
    private @Nullable Channel channel;
    private Loop.@Nullable Timer pinging;
    private long heardMillis;
    private boolean closed;

    MqttBridgeLink(AdapterHost host, Connector.Target target, Connector.Events events) {
        this.host = host;
        this.target = target;
        this.events = events;
        loop = host.currentLoop();
        tls = target.url().getScheme().equals("mqtts");
        v5 = target.options().getOrDefault(MqttConnector.VERSION, "5").equals("5");
        MqttClientOptions options = new MqttClientOptions()
                .setClientId(target.options().getOrDefault(MqttConnector.CLIENT_ID, target.id()))
                .setCleanSession(!target.inbound())
                .setAutoAck(false)
                .setAutoKeepAlive(false)
                .setKeepAliveInterval(KEEP_ALIVE_SECONDS)
                .setAutoServerRedirect(false)
                .setMaxInflightQueue(0xffff)
                .setMaxMessageSize(Connector.maxReadBytes(host.limits()))
                .setSsl(tls)
                .setHostnameVerificationAlgorithm("HTTPS");
        if (v5) {
            options.setVersion(5);
            options.setTopicAliasMaximum(0);
            options.setReceiveMaximum(target.window());
            options.setSessionExpireInterval(target.inbound() ? NEVER_EXPIRES : 0);
        }
        if (!target.user().isEmpty()) {
            options.setUsername(target.user()).setPassword(target.password());
        }
        if (!target.trust().isEmpty()) {
            options.setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(target.trust())));
        }
        client = MqttClient.create(host.vertx(), options);
    }

    /** Must complete or fail {@link #opened}, now or later. */
    abstract void connected(MqttConnAckMessage ack);

    /** Sees each packet before vertx-mqtt does, and returns the one to give it. */
    Object screen(MqttMessage packet) {
        return packet;
    }

    /** Whether the other broker may have stopped reading on purpose, and so cannot answer a ping. */
    boolean maySilenceBeBackPressure() {
        return false;
    }

    final Connector.Link start() {
        client.exceptionHandler(why -> events.failed(
                why instanceof TooLongFrameException
                        ? new IOException(
                                "a message is too large to be read, and MQTT cannot skip it; raise limits.messageSize")
                        : why));
        client.closeHandler(gone -> events.failed(new IOException("the connection was lost")));
        client.disconnectMessageHandler(bye -> events.failed(disconnected(bye.code())));
        client.connect(target.port(tls ? 8883 : 1883), target.url().getHost())
                .map(ack -> {
                    takeChannel();
                    if (closed) {
                        return close();
                    }
                    Integer asked = v5 ? ack.serverKeepAlive() : null;
                    heardMillis = loop.steadyMillis();
                    ping(asked == null || asked == 0 ? PING_MILLIS : Math.min(PING_MILLIS, asked * 500L));
                    connected(ack);
                    return ack;
                })
                .onFailure(opened::tryFail);
        return this;
    }

    private static Exception disconnected(MqttDisconnectReasonCode code) {
        String text = "the other broker disconnected: " + code;
        return switch (code) {
            case PACKET_TOO_LARGE -> Refusal.tooLarge(text);
            case TOPIC_NAME_INVALID, PAYLOAD_FORMAT_INVALID -> Refusal.invalid(text);
            case NOT_AUTHORIZED -> Refusal.forbidden(text);
            case QUOTA_EXCEEDED,
                    SERVER_BUSY,
                    MESSAGE_RATE_TOO_HIGH,
                    SERVER_SHUTTING_DOWN,
                    USE_ANOTHER_SERVER,
                    SESSION_TAKEN_OVER -> Refusal.busy(text);
            default -> new IOException(text);
        };
    }

    /** Pausing vertx-mqtt still reads 16 messages of any size, and only reflection reaches its socket. */
    private void takeChannel() {
        try {
            Field socket = client.getClass().getDeclaredField("connection");
            socket.setAccessible(true);
            channel = ((NetSocketInternal) socket.get(client))
                    .channelHandlerContext()
                    .channel();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("vertx-mqtt has changed", e);
        }
        channel.pipeline().addAfter("mqttDecoder", "bridge", new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object packet) {
                heardMillis = loop.steadyMillis();
                context.fireChannelRead(screen((MqttMessage) packet));
            }
        });
    }

    private void ping(long intervalMillis) {
        pinging = loop.schedule(intervalMillis, () -> {
            if (loop.steadyMillis() - heardMillis > KEEP_ALIVE_SECONDS * 1_000L
                    && channel != null
                    && channel.config().isAutoRead()
                    && !maySilenceBeBackPressure()) {
                events.failed(new IOException("the other broker has been silent for " + KEEP_ALIVE_SECONDS + " s"));
            } else if (client.isConnected()) {
                client.ping();
                ping(intervalMillis);
            }
        });
    }

    @Override
    public final void pause(boolean paused) {
        heardMillis = loop.steadyMillis();
        if (channel != null) {
            channel.config().setAutoRead(!paused);
        }
    }

    @Override
    public final Future<?> opened() {
        return opened.future();
    }

    /** A broker that has stopped reading would never take the DISCONNECT, so the socket closes after a second. */
    @Override
    public final Future<?> close() {
        closed = true;
        if (pinging != null) {
            pinging.cancel();
        }
        Future<?> disconnected = client.isConnected() ? client.disconnect() : Future.succeededFuture();
        Channel socket = channel;
        if (socket != null) {
            loop.schedule(1_000, () -> socket.unsafe().close(socket.voidPromise()));
        }
        return disconnected;
    }
}
