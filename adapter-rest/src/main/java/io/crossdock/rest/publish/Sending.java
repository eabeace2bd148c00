package io.crossdock.rest.publish;

import io.crossdock.api.Address;
import io.crossdock.api.Limits;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.crossdock.rest.codec.Fields;
import io.crossdock.rest.codec.HeaderForm;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.codec.JsonForm;
import io.crossdock.rest.http.Call;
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
public final class Sending {
    private static final int MAX_BATCH = 10_000;
    private static final int MAX_PARSE_ON_LOOP_BYTES = 256 * 1024;

    private Sending() {}

    public static Future<?> toTopic(Call call) {
        return send(call, topic(call.path("topic")));
    }

    public static Topic topic(String name) {
        TopicFilter levels = TopicFilter.parse(Topic.of(name).name());
        if (levels.hasWildcards()) {
            throw Refusal.invalid("cannot publish to the filter " + Text.quote(name)
                    + "; name one topic, or put a backslash before a level to make it literal");
        }
        return Topic.of(levels.levels().stream().map(TopicFilter.Level::text).collect(Collectors.joining("/")));
    }

    public static Future<?> toQueue(Call call) {
        return send(call, new Address.Queue(call.path("name")));
    }

    public static Future<?> toLog(Call call) {
        return send(call, new Address.Log(call.path("name")));
    }

    private static Future<?> send(Call call, Address to) {
        call.session().checkPublish(to);
        call.session().refuseWhenBlocked();
        boolean atomic = call.query().flag("atomic", false);
        MultiMap headers = call.request().headers();
        String contentType = String.valueOf(headers.get(HttpHeaders.CONTENT_TYPE));
        if (contentType.toLowerCase(Locale.ROOT).startsWith(JsonForm.MEDIA_TYPE)) {
            return sendJson(call, to, atomic);
        }
        return call.body(call.host().limits().messageBytes(), "the setting limits.messageSize")
                .compose(body -> sendOne(call, HeaderForm.read(to, headers, body, call.nowMillis())));
    }

    /** The messages of a request in the JSON form, and whether they came as an array. */
    private record Parsed(List<Message> messages, boolean batch) {}

    private static Future<?> sendJson(Call call, Address to, boolean atomic) {
        for (String header : call.request().headers().names()) {
            if (HeaderForm.isOurs(header)) {
                throw Refusal.invalid("the JSON form takes fields, not the header " + Text.quote(header));
            }
        }
        String given = call.request().getHeader(HeaderForm.IDEMPOTENCY_KEY);
        String key = given == null ? null : HeaderForm.text(HeaderForm.IDEMPOTENCY_KEY, given);
        Limits limits = call.host().limits();
        long maxBytes = limits.messageBytes() * 3L / 2 + limits.propertiesBytes();
        return call.body(maxBytes, "which follows from the setting limits.messageSize")
                .compose(body -> {
                    long nowMillis = call.nowMillis();
                    if (body.length <= MAX_PARSE_ON_LOOP_BYTES) {
                        return Future.succeededFuture(parse(to, body, key, nowMillis));
                    }
                    Session session = call.session();
                    session.memory().holdInput(body.length);
                    return call.offLoop(() -> parse(to, body, key, nowMillis))
                            .andThen(parsed -> session.loop()
                                    .execute(() -> session.memory().holdInput(-body.length)));
                })
                .compose(parsed -> {
                    if (!parsed.batch()) {
                        return sendOne(call, parsed.messages().get(0));
                    }
                    if (call.query().text(Requests.PARAMETER) != null) {
                        throw Refusal.invalid("reply: a request is one message, not a batch");
                    }
                    return atomic ? sendTogether(call, parsed.messages()) : sendEach(call, parsed.messages());
                });
    }

    private static Parsed parse(Address to, byte[] body, @Nullable String key, long nowMillis) {
        Object json = Json.parse(body);
        if (!(json instanceof List<?> items)) {
            return new Parsed(List.of(JsonForm.read(to, json, key, nowMillis)), false);
        }
        if (items.size() > MAX_BATCH) {
            throw Refusal.tooLarge("a batch holds at most " + MAX_BATCH + " messages");
        }
        List<Message> messages = new ArrayList<>(items.size());
        for (Object item : items) {
            String itemKey = key == null ? null : key + "/" + messages.size();
            messages.add(Fields.within(
                    "message " + (messages.size() + 1), () -> JsonForm.read(to, item, itemKey, nowMillis)));
        }
        return new Parsed(messages, true);
    }

    private static Future<Void> sendOne(Call call, Message message) {
        if (call.query().text(Requests.PARAMETER) != null) {
            return Requests.send(call, message);
        }
        return publish(call.session(), message).compose(result -> call.json(200, result));
    }

    private static Future<Void> sendEach(Call call, List<Message> messages) {
        Session session = call.session();
        return call.batch(
                messages.stream().map(message -> publish(session, message)).toList());
    }

    /** A refusal leaves the transaction open, and closing the session rolls it back. */
    private static Future<Void> sendTogether(Call call, List<Message> messages) {
        Transaction transaction = call.session().begin();
        messages.forEach(transaction::publish);
        return transaction.commit().compose(accepted -> call.json(200, describe(accepted)));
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
