package io.crossdock.amqp.v091.management;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v091.admin.Document;
import io.crossdock.amqp.v091.codec.Arguments;
import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.codec.BasicProperties.Field;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.FrameWriter;
import io.crossdock.amqp.v091.message.Inbound;
import io.crossdock.amqp.v091.message.Outbound;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.Address;
import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.Queues;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.Settlement;
import io.crossdock.api.Text;
import io.crossdock.api.admin.JsonApi;
import io.vertx.core.Future;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Publishes one message, and gets some from a queue. */
final class MessageRoutes {
    private static final int MAX_COUNT = 1_000;

    /** An answer ends with the message that passes this. */
    private static final int MAX_ANSWER_BYTES = 8 << 20;

    private static final Map<String, Settlement> ACK_MODES = Map.of(
            "ack_requeue_true", Settlement.REQUEUE,
            "reject_requeue_true", Settlement.REQUEUE,
            "ack_requeue_false", Settlement.ACCEPT,
            "reject_requeue_false", Settlement.reject("it was rejected through the management API"));
    private static final Set<Field> NUMBERS = EnumSet.of(Field.DELIVERY_MODE, Field.PRIORITY, Field.TIMESTAMP);

    private MessageRoutes() {}

    static Stream<Route> all() {
        return Stream.of(
                Route.of(
                        "POST exchanges/{vhost}/{name}/publish",
                        visit -> asClient(visit, host -> publish(visit, host))),
                Route.of(
                        "POST queues/{vhost}/{name}/get",
                        visit -> asClient(visit, host -> get(host, visit.get("name"), visit.body))));
    }

    private static Future<?> asClient(Visit visit, Function<Host, Future<?>> action) {
        String draining = visit.broker.whyDraining();
        return draining == null ? visit.inHost(action) : Future.failedFuture(Refusal.unavailable(draining));
    }

    private static Future<?> publish(Visit visit, Host host) {
        Document fields = visit.body;
        if (fields.fields().get("routing_key") == null || fields.fields().get("payload") == null) {
            throw Refusal.invalid("a publish needs a routing_key and a payload");
        }
        String exchange = VirtualHost.exchange((Address.Exchange) BindingRoutes.exchange(host, visit.get("name")));
        BasicProperties properties = read(new Document(fields.table("properties")));
        String user = properties.text(Field.USER_ID);
        if (user != null
                && visit.broker.loginsRequired()
                && !user.equals(host.session().user())) {
            throw Refusal.invalid("user_id is " + Text.quote(user) + ", and the user is "
                    + Text.quote(host.session().user()));
        }
        Address.Exchange address =
                VirtualHost.target(exchange, fields.text("routing_key", ""), Inbound.otherKeys(properties.headers()));
        Inbound sent = Inbound.of(
                properties.headers().containsKey("BCC") ? properties.withHeaders(Map.of(), Set.of("BCC")) : properties,
                payload(fields));
        String tooLarge = sent.pastLimits(visit.broker.limits());
        if (tooLarge != null) {
            throw Refusal.tooLarge(tooLarge);
        }
        host.session().refuseWhenBlocked();
        return host.session()
                .publish(sent.toMessage(host.session(), address))
                .map(accepted -> Item.of("routed", accepted.routed()));
    }

    private static byte[] payload(Document fields) {
        String payload = fields.text("payload", "");
        if (new Arguments(new HashMap<>(fields.fields()))
                .choice("payload_encoding", "string", "base64")
                .equals("string")) {
            return payload.getBytes(UTF_8);
        }
        try {
            return Base64.getDecoder().decode(payload.replaceAll("\\s", ""));
        } catch (IllegalArgumentException malformed) {
            throw Refusal.invalid("payload: it is not Base64");
        }
    }

    private static String nameOf(Field field) {
        return field.name().toLowerCase(Locale.ROOT);
    }

    private static BasicProperties read(Document given) {
        Arguments typed = new Arguments(new HashMap<>(given.fields()));
        BasicProperties properties = BasicProperties.NONE;
        for (Field field : Field.values()) {
            String name = nameOf(field);
            if (given.fields().get(name) != null) {
                properties = properties.with(
                        field,
                        field == Field.HEADERS
                                ? FieldTable.encode(given.table(name))
                                : NUMBERS.contains(field)
                                        ? typed.number(name, 0, field == Field.TIMESTAMP ? Long.MAX_VALUE : 255)
                                        : given.text(name, ""));
            }
        }
        return properties;
    }

    private static Item write(BasicProperties properties) {
        Item item = new Item();
        for (Field field : Field.values()) {
            if (properties.has(field)) {
                item.and(
                        nameOf(field),
                        field == Field.HEADERS
                                ? plain(properties.headers())
                                : NUMBERS.contains(field) ? (Object) properties.number(field) : properties.text(field));
            }
        }
        return item;
    }

    /** RabbitMQ shows a timestamp in a header, as in x-death, in seconds. */
    private static @Nullable Object plain(@Nullable Object value) {
        if (value instanceof Map<?, ?> table) {
            Item fields = new Item();
            table.forEach((name, field) -> fields.and(name.toString(), plain(field)));
            return fields;
        }
        return value instanceof List<?> items
                ? items.stream().map(MessageRoutes::plain).toList()
                : value instanceof Instant time ? (Object) time.getEpochSecond() : value;
    }

    private static Future<?> get(Host host, String queue, Document fields) {
        if (QueueRoutes.require(host, queue) instanceof Address.Log) {
            throw Refusal.unsupported("a stream is read by a consumer");
        }
        Settlement settlement = ACK_MODES.get(fields.text("ackmode", ""));
        if (settlement == null) {
            throw Refusal.invalid("ackmode: must be one of " + String.join(", ", new TreeSet<>(ACK_MODES.keySet())));
        }
        SettingGroup numbers = new SettingGroup();
        long count = numbers.count("count", 1, "").parse(fields.text("count", "1"));
        long truncate =
                numbers.count("truncate", 0, "").parse(fields.text("truncate", String.valueOf(Integer.MAX_VALUE)));
        Getter getter =
                new Getter(host, truncate, fields.text("encoding", "auto").equals("base64"));
        Queues queues = host.session().queues();
        return queues.consume(queue, ConsumerOptions.DEFAULT.withCreate(false), getter)
                .compose(consumer -> getter.take(consumer, Math.min(count, MAX_COUNT))
                        .compose(taken -> queues.describe(queue))
                        .compose(status -> getter.finish(status.ready() + getter.surplus, settlement))
                        .eventually(() -> consumer.close(Settlement.RELEASE)));
    }

    /** Writes each message down as it comes, so that only the answer is held. */
    private static final class Getter implements Receiver {
        private final Host host;
        private final long truncate;
        private final boolean alwaysBase64;
        private final List<Item> items = new ArrayList<>();
        private final List<Delivery> deliveries = new ArrayList<>();
        private @Nullable Consumer consumer;
        private long sizeBytes;
        private long surplus;

        Getter(Host host, long truncate, boolean alwaysBase64) {
            this.host = host;
            this.truncate = truncate;
            this.alwaysBase64 = alwaysBase64;
        }

        Future<Void> take(Consumer attached, long count) {
            consumer = attached;
            attached.grant(count);
            return attached.drain().compose(drained -> attached.cancel());
        }

        @Override
        public void deliver(Delivery delivery, Message message) {
            if (sizeBytes > MAX_ANSWER_BYTES) {
                if (surplus++ == 0) {
                    requireNonNull(consumer).revoke();
                }
                return;
            }
            try {
                items.add(describe(Outbound.of(
                                message,
                                delivery,
                                host.names(),
                                FrameWriter.FRAME_MAX,
                                host.session().loop().nowMillis()))
                        .and("redelivered", delivery.redelivered()));
                deliveries.add(delivery);
            } catch (Refusal unconvertible) {
                // Looking at a queue must not cost it a message, so this one goes back at the close.
                surplus++;
            }
        }

        private Item describe(Outbound content) {
            int bodyBytes = content.body().length - content.bodyOffset();
            byte[] shown = Arrays.copyOfRange(
                    content.body(), content.bodyOffset(), content.bodyOffset() + (int) Math.min(bodyBytes, truncate));
            boolean text = !alwaysBase64 && Text.isUtf8(shown);
            sizeBytes += shown.length + (long) content.properties().sizeBytes();
            return Item.of("exchange", content.exchange())
                    .and("routing_key", content.key())
                    .and("properties", write(content.properties()))
                    .and("payload_bytes", bodyBytes)
                    .and("payload_encoding", text ? "string" : "base64")
                    .and("payload", text ? new String(shown, UTF_8) : shown);
        }

        Future<JsonApi.Answer> finish(long left, Settlement settlement) {
            for (int i = 0; i < items.size(); i++) {
                items.get(i).and("message_count", left + items.size() - 1 - i);
            }
            return Futures.forEach(deliveries.stream(), delivery -> delivery.settleAndConfirm(settlement))
                    .map(new JsonApi.Answer(200, items));
        }

        @Override
        public void ended(Refusal why) {
            // The drain or the settlements then fail with the same refusal.
        }
    }
}
