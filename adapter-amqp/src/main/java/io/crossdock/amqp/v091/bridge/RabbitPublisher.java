package io.crossdock.amqp.v091.bridge;

import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.codec.FrameWriter;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.message.Outbound;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Message;
import io.crossdock.api.Namespace;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An outbound bridge's link. It publishes as mandatory and with confirms, so a message that no queue takes stays here. */
final class RabbitPublisher extends RabbitLink {
    private static final VirtualHost NO_MOUNTS = new VirtualHost(Namespace.DEFAULT, Map.of());

    private static final class Sent {
        final Outbound content;
        final Promise<Void> confirmed = Promise.promise();
        boolean returned;

        Sent(Outbound content) {
            this.content = content;
        }
    }

    private final NavigableMap<Long, Sent> unconfirmed = new TreeMap<>();
    private long published;

    RabbitPublisher(AdapterHost host, Connector.Target target, Connector.Events events) {
        super(host, target, events);
    }

    @Override
    public Future<?> send(Message message, String remote) {
        Outbound own = Outbound.of(message, -1, 0, NO_MOUNTS, frameMax, loop.nowMillis());
        String name = RabbitConnector.name(remote);
        boolean toExchange = remote.startsWith("exchange://");
        String exchange = !toExchange ? "" : name.equals(RabbitConnector.OWN_EXCHANGE) ? own.exchange() : name;
        String key = toExchange ? target.options().getOrDefault(RabbitConnector.ROUTING_KEY, own.key()) : name;
        if (own.properties().sizeBytes() > frameMax - FrameWriter.HEADER_OVERHEAD_BYTES) {
            throw Refusal.tooLarge("its properties do not fit in one frame of " + frameMax + " bytes");
        }
        Method publish = MethodType.BASIC_PUBLISH.with(
                0, RabbitConnector.checkShort(exchange), RabbitConnector.checkShort(key), true, false);
        Sent sent = new Sent(new Outbound(exchange, key, own.properties(), own.body(), own.bodyOffset()));
        unconfirmed.put(++published, sent);
        write(out -> {
            out.method(CHANNEL, publish);
            out.content(CHANNEL, own.properties(), own.body(), own.bodyOffset());
        });
        return sent.confirmed.future();
    }

    @Override
    void received(Method method) {
        switch (method.type()) {
            case CHANNEL_OPEN_OK -> send(CHANNEL, MethodType.CONFIRM_SELECT.with(false));
            case CONFIRM_SELECT_OK -> opened.tryComplete();
            case BASIC_ACK, BASIC_NACK -> confirm(method);
            default -> {}
        }
    }

    private void confirm(Method method) {
        long tag = method.number("tag");
        Map<Long, Sent> meant = unconfirmed.subMap(method.flag("multiple") ? 0 : tag, true, tag, true);
        List<Sent> answered = List.copyOf(meant.values());
        meant.clear();
        for (Sent sent : answered) {
            if (method.type() == MethodType.BASIC_NACK) {
                sent.confirmed.fail(
                        Refusal.busy("the other broker refused a message, as it does when a queue is full"));
            } else if (sent.returned) {
                sent.confirmed.fail(Refusal.notFound("nothing at the other broker takes the key "
                        + Text.quote(sent.content.key()) + " on the exchange " + Text.quote(sent.content.exchange())));
            } else {
                sent.confirmed.complete();
            }
        }
    }

    /** A return has no number, so it is known by its content. In doubt, all that it could be are kept. */
    @Override
    void received(Method back, BasicProperties properties, byte @Nullable [] whole) {
        List<Sent> alike = unconfirmed.values().stream()
                .filter(sent -> !sent.returned
                        && sent.content.exchange().equals(back.text("exchange"))
                        && sent.content.key().equals(back.text("key")))
                .toList();
        List<Sent> same = alike.stream()
                .filter(sent -> whole != null && isSame(sent.content, properties, whole))
                .limit(1)
                .toList();
        (same.isEmpty() ? alike : same).forEach(sent -> sent.returned = true);
    }

    private static boolean isSame(Outbound sent, BasicProperties properties, byte[] whole) {
        BasicProperties own = sent.properties();
        return Arrays.equals(own.bytes, own.start, own.end(), properties.bytes, properties.start, properties.end())
                && Arrays.equals(
                        sent.body(),
                        sent.bodyOffset(),
                        sent.body().length,
                        whole,
                        1 + properties.sizeBytes(),
                        whole.length);
    }
}
