package io.crossdock.amqp.v091.session;

import static io.crossdock.amqp.v091.codec.FrameWriter.FRAME_MAX;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.config.AmqpSettings;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.FrameWriter;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.amqp.v091.topology.VirtualHosts;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Client;
import io.crossdock.api.Connection;
import io.crossdock.api.Login;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import io.crossdock.api.kit.PlainLogin;
import io.vertx.core.Future;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Opens a connection: start, login, tune, and the choice of virtual host. */
public final class Handshake {
    private static final int FRAME_MIN = 4_096;
    private static final int CHANNEL_MAX = 2_047;

    private static final byte[] PROPERTIES = FieldTable.encode(Map.of(
            "product",
            "Crossdock",
            "version",
            AmqpSettings.RABBITMQ_VERSION,
            "platform",
            "Java",
            "capabilities",
            Stream.of(
                            "publisher_confirms",
                            "exchange_exchange_bindings",
                            "basic.nack",
                            "consumer_cancel_notify",
                            "connection.blocked",
                            "consumer_priorities",
                            "authentication_failure_close",
                            "per_consumer_qos",
                            "direct_reply_to")
                    .collect(Collectors.toMap(name -> name, name -> true))));

    private final AdapterHost host;
    private final VirtualHosts virtualHosts;
    private final Connection connection;
    private final FrameWriter frames;
    private Map<String, @Nullable Object> clientProperties = Map.of();
    private @Nullable MethodType expected = MethodType.CONNECTION_START_OK;
    private @Nullable Login login;
    private @Nullable Session session;

    /** The user, or while logins are off the name that the client gave. */
    String user = "";

    int channelMax = CHANNEL_MAX;

    Handshake(AdapterHost host, VirtualHosts virtualHosts, Connection connection, FrameWriter frames) {
        this.host = host;
        this.virtualHosts = virtualHosts;
        this.connection = connection;
        this.frames = frames;
    }

    void start() {
        byte[] mechanisms =
                ("PLAIN AMQPLAIN" + (connection.certifiedUser() == null ? "" : " EXTERNAL")).getBytes(UTF_8);
        frames.method(0, MethodType.CONNECTION_START.with(0, 9, PROPERTIES, mechanisms, "en_US".getBytes(UTF_8)));
    }

    boolean clientCan(String capability) {
        return clientProperties.get("capabilities") instanceof Map<?, ?> all
                && all.get(capability) instanceof Boolean able
                && able;
    }

    boolean clientIs(String product) {
        return product.equals(clientProperties.get("product"));
    }

    Session session() {
        return requireNonNull(session);
    }

    /** Completes with the virtual host at the last step, and with null at the others. */
    Future<VirtualHost> take(Method method) {
        if (method.type() != expected) {
            throw ReplyCode.COMMAND_INVALID.error(
                    method.type().label() + " is out of place while the connection opens");
        }
        expected = null;
        if (method.type() == MethodType.CONNECTION_START_OK) {
            return logIn(method).mapEmpty();
        }
        if (method.type() == MethodType.CONNECTION_TUNE_OK) {
            tune(method);
            return Future.succeededFuture();
        }
        return enter(method.text("virtualHost"));
    }

    private Client client() {
        return new Client(AmqpSettings.PROTOCOL, connection.remoteAddress(), connection.remoteAddress());
    }

    private Future<Login> logIn(Method startOk) {
        clientProperties = startOk.table("properties");
        byte[] password = readCredentials(startOk.text("mechanism"), startOk.bytes("response"));
        return host.authenticate(connection, client(), user, password).andThen(passed -> {
            if (passed.succeeded()) {
                login = passed.result();
                expected = MethodType.CONNECTION_TUNE_OK;
                long heartbeatSeconds =
                        Math.min(host.settings().get(AmqpSettings.HEARTBEAT).toSeconds(), 0xffff);
                frames.method(0, MethodType.CONNECTION_TUNE.with(CHANNEL_MAX, FRAME_MAX, heartbeatSeconds));
            }
        });
    }

    /** RabbitMQ gives one code for a virtual host that is missing, forbidden or full. */
    private Future<VirtualHost> enter(String virtualHost) {
        return requireNonNull(login)
                .enter(VirtualHosts.namespaceOf(virtualHost), client())
                .recover(failure -> Future.failedFuture(ReplyCode.NOT_ALLOWED.error("vhost " + Text.quote(virtualHost)
                        + ": " + Refusal.from(failure).detail())))
                .compose(entered -> {
                    if (!connection.isOpen()) {
                        return entered.close().mapEmpty();
                    }
                    session = entered;
                    entered.setClientName(Values.text(clientProperties.get("connection_name")));
                    user = host.loginsRequired() ? entered.user() : user;
                    connection.loggedIn();
                    frames.method(0, MethodType.CONNECTION_OPEN_OK.with(""));
                    return Future.succeededFuture(virtualHosts.of(entered.namespace()));
                });
    }

    /** Sets the user, and returns the password. */
    private byte[] readCredentials(String mechanism, byte[] response) {
        if (mechanism.equals("EXTERNAL")) {
            user = Objects.requireNonNullElse(connection.certifiedUser(), "");
            return new byte[0];
        }
        if (mechanism.equals("AMQPLAIN")) {
            Map<String, @Nullable Object> table = FieldTable.decode(response);
            user = Values.text(table.get("LOGIN"));
            return Values.bytes(Objects.requireNonNullElse(table.get("PASSWORD"), ""));
        }
        if (!mechanism.equals("PLAIN")) {
            throw ReplyCode.COMMAND_INVALID.error(
                    "unknown mechanism " + Text.quote(mechanism) + "; use PLAIN or AMQPLAIN");
        }
        try {
            PlainLogin plain = PlainLogin.parse(response);
            user = plain.user();
            return plain.password();
        } catch (Refusal malformed) {
            throw ReplyCode.ACCESS_REFUSED.error(malformed.detail());
        }
    }

    /** Zero leaves a limit to the broker. */
    private void tune(Method tuneOk) {
        long frameMax = tuneOk.number("frameMax") == 0 ? FRAME_MAX : tuneOk.number("frameMax");
        if (frameMax < FRAME_MIN || frameMax > FRAME_MAX) {
            throw ReplyCode.NOT_ALLOWED.error("frame_max must be from " + FRAME_MIN + " to " + FRAME_MAX);
        }
        if (tuneOk.number("channelMax") > CHANNEL_MAX) {
            throw ReplyCode.NOT_ALLOWED.error("channel_max must be at most " + CHANNEL_MAX);
        }
        frames.frameMax = (int) frameMax;
        channelMax = tuneOk.number("channelMax") == 0 ? CHANNEL_MAX : (int) tuneOk.number("channelMax");
        long heartbeatMillis = tuneOk.number("heartbeat") * 1_000;
        connection.watchIdle(2 * heartbeatMillis, heartbeatMillis / 2);
        expected = MethodType.CONNECTION_OPEN;
    }

    Future<Void> closeSession() {
        return session == null ? Future.succeededFuture() : session.close();
    }
}
