package io.crossdock.rest.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.MessageId;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import io.crossdock.rest.codec.Envelope;
import io.crossdock.rest.codec.Fields;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One stretch of a search for plain text through a queue. Each request reads a bounded amount and says where to go on, so its
 * caller can show progress and stop.
 */
public final class QueueSearch {
    private static final int PAGE = 1_000;
    private static final int MAX_EXAMINED = 10_000;
    private static final long MAX_READ_BYTES = 4 << 20;
    private static final int MAX_TEXT_CHARS = 1_000;
    private static final int SLICE_BYTES = 64 << 10;

    private final Call call;
    private final String text;
    private final Pattern wanted;
    private final Predicate<QueuedMessage> selected;
    private final boolean takesAll;
    private final int limit;
    private final List<QueuedMessage> found = new ArrayList<>();
    private @Nullable MessageId last;
    private int examined;
    private long readBytes;

    private QueueSearch(Call call) {
        this.call = call;
        text = call.query().text("text", "");
        if (text.length() > MAX_TEXT_CHARS) {
            throw Refusal.invalid("text: must have at most " + MAX_TEXT_CHARS + " characters");
        }
        wanted = Pattern.compile(text, Pattern.LITERAL | Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE);
        // The queue would apply a selector until it had a page of matches, however far that is.
        String selector = call.query().text("selector");
        selected = call.session().queues().selecting(selector);
        takesAll = text.isEmpty() && (selector == null || selector.isBlank());
        limit = call.query().limit();
        String after = call.query().text("after");
        last = after == null ? null : Fields.within("after", () -> MessageId.parse(after));
    }

    public static Future<?> run(Call call) {
        boolean onlyIds = call.query().flag("onlyIds", false);
        QueueSearch search = new QueueSearch(call);
        return search.readOn().compose(more -> {
            Map<String, Object> answer = new LinkedHashMap<>();
            answer.put(
                    "messages",
                    Json.map(
                            search.found,
                            each -> onlyIds ? Map.of("id", each.fullId().toString()) : QueueResource.write(each)));
            answer.put("examined", search.examined);
            Envelope.putIfPresent(answer, "next", more ? String.valueOf(search.last) : null);
            return call.json(200, answer);
        });
    }

    /** Answers whether the queue may have more. */
    private Future<Boolean> readOn() {
        int count = takesAll ? limit - found.size() : PAGE;
        return QueueResource.page(call, last, count, null)
                .compose(page -> page.isEmpty()
                        ? Future.succeededFuture(false)
                        : call.offLoop(() -> page.stream()
                                        .map(each -> selected.test(each) && matches(each))
                                        .toList())
                                .compose(matches -> {
                                    for (int i = 0; i < page.size() && found.size() < limit; i++) {
                                        examined++;
                                        readBytes += page.get(i).message().sizeBytes();
                                        last = page.get(i).fullId();
                                        if (matches.get(i)) {
                                            found.add(page.get(i));
                                        }
                                    }
                                    boolean enough = found.size() == limit
                                            || examined >= MAX_EXAMINED
                                            || readBytes >= MAX_READ_BYTES
                                            || call.session().memory().isShort();
                                    return enough ? Future.succeededFuture(true) : readOn();
                                }));
    }

    private boolean matches(QueuedMessage queued) {
        Message message = queued.message();
        if (text.isEmpty()
                || text.equals(queued.fullId().toString())
                || holds(message.address().toString())
                || holds(message.key())) {
            return true;
        }
        try {
            Content content = message.content();
            return holds(content.body())
                    || Stream.of(content.messageId(), content.correlationId(), content.type())
                            .anyMatch(this::holds)
                    || content.properties().stream()
                            .anyMatch(property -> holds(property.name() + "=" + property.text()));
        } catch (Refusal undecodable) {
            return false;
        }
    }

    /** Bytes are read in slices that overlap, so that a large body is never copied whole. */
    private boolean holds(@Nullable Object value) {
        if (!(value instanceof byte[] bytes)) {
            return value != null && wanted.matcher(Values.text(value)).find();
        }
        for (int at = 0; at < bytes.length; at += SLICE_BYTES) {
            int length = Math.min(bytes.length - at, SLICE_BYTES + 4 * text.length());
            if (wanted.matcher(new String(bytes, at, length, UTF_8)).find()) {
                return true;
            }
        }
        return false;
    }
}
