package io.crossdock.example.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Client;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Content;
import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One Redis client. It reads no further until a command is answered, which keeps the order and bounds the work. */
final class RedisConnection implements ConnectionHandler {
    private final AdapterHost host;
    private final Connection connection;
    private final String separator;
    private final Set<String> channels = new LinkedHashSet<>();
    private @Nullable Session session;
    private @Nullable LiveSubscriber subscriber;
    private boolean busy;

    RedisConnection(AdapterHost host, Connection connection, String separator) {
        this.host = host;
        this.connection = connection;
        this.separator = separator;
    }

    @Override
    public void received(ByteBuf in) {
        List<byte[]> command;
        try {
            command = busy
                    ? null
                    : Resp.read(
                            in,
                            (long) host.limits().messageBytes() + host.limits().topicBytes());
        } catch (Refusal malformed) {
            answer(malformed);
            connection.close(malformed.detail());
            return;
        }
        if (command == null) {
            return;
        }
        busy = true;
        connection.pauseReading(true);
        Future.succeededFuture(command)
                .compose(whole -> run(whole).mapEmpty())
                .onFailure(failure -> answer(Refusal.from(failure)))
                .onComplete(done -> connection.loop().execute(() -> {
                    busy = false;
                    writable();
                }));
    }

    /** A client that does not read its answers is not read from either. */
    @Override
    public void writable() {
        connection.pauseReading(busy || !connection.isWritable());
    }

    private Future<?> run(List<byte[]> command) {
        String name = command.isEmpty() ? "" : new String(command.get(0), UTF_8).toUpperCase(Locale.ROOT);
        List<byte[]> arguments = command.stream().skip(1).toList();
        if (name.equals("AUTH") && session == null && (arguments.size() == 1 || arguments.size() == 2)) {
            String user = arguments.size() == 2 ? new String(arguments.get(0), UTF_8) : null;
            return login(user, arguments.get(arguments.size() - 1)).onSuccess(opened -> answer("OK"));
        }
        Future<Session> ready = session != null ? Future.succeededFuture(session) : login(null, null);
        return ready.compose(open -> (switch (name) {
                    case "PING" ->
                        ready.onSuccess(now -> answer(channels.isEmpty() ? "PONG" : List.of(bytes("pong"), bytes(""))));
                    case "PUBLISH" -> publish(open, arguments);
                    case "SUBSCRIBE" -> subscribe(open, arguments);
                    case "UNSUBSCRIBE" -> ready.onSuccess(now -> unsubscribe(arguments));
                    default ->
                        throw Refusal.invalid("unknown command " + Text.quote(name)
                                + "; use AUTH, PING, PUBLISH, SUBSCRIBE or UNSUBSCRIBE");
                })
                .mapEmpty());
    }

    private Future<Session> login(@Nullable String user, byte @Nullable [] password) {
        Client client = new Client(RedisAdapter.NAME, connection.remoteAddress(), connection.remoteAddress());
        return host.login(connection, client, user, password).onSuccess(opened -> {
            session = opened;
            connection.loggedIn();
            if (!connection.isOpen()) {
                opened.close();
            }
        });
    }

    private Topic topic(byte[] channel) {
        return Topic.of(new String(channel, UTF_8).replace(separator, "/"));
    }

    private Future<?> publish(Session open, List<byte[]> arguments) {
        if (arguments.size() != 2) {
            throw Refusal.invalid("PUBLISH takes a channel and a message");
        }
        Message message = Message.to(topic(arguments.get(0)), Content.of(BodyKind.UNSPECIFIED, arguments.get(1)))
                .origin(RedisAdapter.NAME)
                .timestampMillis(connection.loop().nowMillis())
                .build();
        return open.publish(message).onSuccess(accepted -> answer(accepted.routed() ? 1 : 0));
    }

    private Future<?> subscribe(Session open, List<byte[]> arguments) {
        if (arguments.isEmpty()) {
            throw Refusal.invalid("SUBSCRIBE takes at least one channel");
        }
        LiveSubscriber live = subscriber != null ? subscriber : open.live(this::deliver);
        subscriber = live;
        List<Object> answers = new ArrayList<>();
        for (byte[] channel : arguments) {
            String id = new String(channel, UTF_8);
            live.subscribe(new Subscription(id, TopicFilter.exactly(topic(channel)), null, null, 0));
            channels.add(id);
            answers.add(List.of(bytes("subscribe"), channel, channels.size()));
        }
        return live.established().onSuccess(everywhere -> answers.forEach(this::answer));
    }

    private void unsubscribe(List<byte[]> arguments) {
        List<String> ids = arguments.isEmpty()
                ? List.copyOf(channels)
                : arguments.stream().map(channel -> new String(channel, UTF_8)).toList();
        for (String id : ids.isEmpty() ? List.of("") : ids) {
            if (channels.remove(id)) {
                requireNonNull(subscriber).unsubscribe(id);
            }
            answer(List.of(bytes("unsubscribe"), bytes(id), channels.size()));
        }
    }

    private void deliver(Message message, List<Subscription> matched) {
        if (connection.unsentBytes() > host.limits().liveBufferBytes()) {
            connection.close("the subscriber is too slow");
            return;
        }
        try {
            byte[] body = Objects.requireNonNullElse(
                    message.contentFor(RedisAdapter.NAME).body(), new byte[0]);
            matched.forEach(subscription -> answer(List.of(bytes("message"), bytes(subscription.id()), body)));
            host.conversions().delivered(RedisAdapter.MAPPING, message);
        } catch (Refusal unreadable) {
            host.counter("redis.dropped.unconvertible").increment();
        }
    }

    private void answer(Object value) {
        Resp.write(connection.out(), value);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    @Override
    public void closed(String reason) {
        if (session != null) {
            session.close();
        }
    }
}
