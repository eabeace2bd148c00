package io.crossdock.rest;

import io.crossdock.api.Address;
import io.crossdock.api.Limits;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpHeaders;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Sends one message or a batch, and answers once each is stored. A malformed batch sends nothing. */
final class Sending {
    private static final int MAX_BATCH = 10_000;
    private static final int MAX_PARSE_ON_LOOP_BYTES = 256 * 1024;

    private Sending() {}

    static Future<?> toTopic(Exchange exchange) {
        return send(exchange, topic(exchange.path("topic")));
    }

    static Topic topic(String name) {
        TopicFilter levels = TopicFilter.parse(Topic.of(name).name());
        if (levels.hasWildcards()) {
            throw Refusal.invalid("cannot publish to the filter " + Text.quote(name)
                    + "; name one topic, or put a backslash before a level to make it literal");
        }
        return Topic.of(levels.levels().stream().map(TopicFilter.Level::text).collect(Collectors.joining("/")));
    }

    static Future<?> toQueue(Exchange exchange) {
        return send(exchange, new Address.Queue(exchange.path("name")));
    }

    static Future<?> toLog(Exchange exchange) {
        return send(exchange, new Address.Log(exchange.path("name")));
    }

    private static Future<?> send(Exchange exchange, Address to) {
        exchange.session().checkPublish(to);
        exchange.session().refuseWhenBlocked();
        boolean atomic = exchange.query().flag("atomic", false);
        MultiMap headers = exchange.request().headers();
        String contentType = String.valueOf(headers.get(HttpHeaders.CONTENT_TYPE));
        if (contentType.toLowerCase(Locale.ROOT).startsWith(JsonForm.MEDIA_TYPE)) {
            return sendJson(exchange, to, atomic);
        }
        return exchange.body(exchange.host().limits().messageBytes(), "the setting limits.messageSize")
                .compose(body -> sendOne(exchange, HeaderForm.read(to, headers, body, exchange.nowMillis())));
    }

    /** The messages of a request in the JSON form, and whether they came as an array. */
    private record Parsed(List<Message> messages, boolean batch) {}

    private static Future<?> sendJson(Exchange exchange, Address to, boolean atomic) {
        for (String header : exchange.request().headers().names()) {
            if (HeaderForm.isOurs(header)) {
                throw Refusal.invalid("the JSON form takes fields, not the header " + Text.quote(header));
            }
        }
        String given = exchange.request().getHeader(HeaderForm.IDEMPOTENCY_KEY);
        String key = given == null ? null : HeaderForm.text(HeaderForm.IDEMPOTENCY_KEY, given);
        Limits limits = exchange.host().limits();
        long maxBytes = limits.messageBytes() * 3L / 2 + limits.propertiesBytes();
        return exchange.body(maxBytes, "which follows from the setting limits.messageSize")
                .compose(body -> {
                    long nowMillis = exchange.nowMillis();
                    if (body.length <= MAX_PARSE_ON_LOOP_BYTES) {
                        return Future.succeededFuture(parse(to, body, key, nowMillis));
                    }
                    Session session = exchange.session();
                    session.memory().holdInput(body.length);
                    return exchange.offLoop(() -> parse(to, body, key, nowMillis))
                            .andThen(parsed -> session.loop()
                                    .execute(() -> session.memory().holdInput(-body.length)));
                })
                .compose(parsed -> {
                    if (!parsed.batch()) {
                        return sendOne(exchange, parsed.messages().get(0));
                    }
                    if (exchange.query().text(Requests.PARAMETER) != null) {
                        throw Refusal.invalid("reply: a request is one message, not a batch");
                    }
                    return atomic ? sendTogether(exchange, parsed.messages()) : sendEach(exchange, parsed.messages());
                });
    }

    private static Parsed parse(Address to, byte[] body, @Nullable String key, long nowMillis) {
        Object json = Json.parse(body);
        if (!(json instanceof List<?> items)) {
            return new Parsed(List.of(JsonForm.read(to, json, key, nowMillis)), false);
        }
        if (items.size() > MAX_BATCH) {
            throw new Refusal(Reason.TOO_LARGE, "a batch holds at most " + MAX_BATCH + " messages");
        }
        List<Message> messages = new ArrayList<>(items.size());
        for (Object item : items) {
            String itemKey = key == null ? null : key + "/" + messages.size();
            messages.add(Fields.within(
                    "message " + (messages.size() + 1), () -> JsonForm.read(to, item, itemKey, nowMillis)));
        }
        return new Parsed(messages, true);
    }

    private static Future<Void> sendOne(Exchange exchange, Message message) {
        if (exchange.query().text(Requests.PARAMETER) != null) {
            return Requests.send(exchange, message);
        }
        return publish(exchange.session(), message).compose(result -> exchange.json(200, result));
    }

    private static Future<Void> sendEach(Exchange exchange, List<Message> messages) {
        return Batch.answer(
                exchange,
                messages.stream()
                        .map(message -> publish(exchange.session(), message))
                        .toList());
    }

    /** A refusal leaves the transaction open, and closing the session rolls it back. */
    private static Future<Void> sendTogether(Exchange exchange, List<Message> messages) {
        Transaction transaction = exchange.session().begin();
        messages.forEach(transaction::publish);
        return transaction.commit().compose(accepted -> exchange.json(200, describe(accepted)));
    }

    private static Future<Map<String, Object>> publish(Session session, Message message) {
        return session.publish(message).map(Sending::describe);
    }

    private static Map<String, Object> describe(Outcome.Accepted accepted) {
        Map<String, Object> result = new LinkedHashMap<>();
        result.put("routed", accepted.routed());
        result.put("duplicate", accepted.duplicate());
        if (accepted.partition() >= 0) {
            result.put("partition", accepted.partition());
            result.put("offset", accepted.offset());
        }
        return result;
    }
}
