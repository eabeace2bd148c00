package io.crossdock.api.kit;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An address of the form that RabbitMQ 3 took, and 4 still does: {@code /exchange/X/KEY}, {@code /topic/KEY}, {@code /queue/Q} or
 * {@code /amq/queue/Q}. Only {@code %2F} is decoded.
 *
 * @param exchange null if the key is the name of a queue
 * @param key empty if each message's subject is its key
 * @param creates whether the queue is made on first use
 */
public record RabbitAddress(@Nullable String exchange, String key, boolean creates) {
    private static final String TOPIC_EXCHANGE = "amq.topic";

    private static final Pattern FORM =
            Pattern.compile("(?s)/(exchange|topic|queue|amq/queue|temp-queue|reply-queue)(?:/(.*))?");

    /** Null for an address of another form. Throws a refusal for a malformed one. */
    public static @Nullable RabbitAddress parse(String address) {
        if (!address.startsWith("/")) {
            return null;
        }
        Matcher form = FORM.matcher(address);
        if (!form.matches()) {
            return null;
        }
        List<String> parts = Stream.ofNullable(form.group(2))
                .flatMap(rest -> Stream.of(rest.split("/", -1)))
                .map(part -> part.replace("%2F", "/"))
                .toList();
        String first = parts.isEmpty() ? "" : parts.get(0);
        String kind = form.group(1);
        if (kind.equals("queue") && parts.isEmpty()) {
            return new RabbitAddress(ExchangeSpec.BY_NAME, "", false);
        }
        if (first.isEmpty() || parts.size() > (kind.equals("exchange") ? 2 : 1) || kind.endsWith("-queue")) {
            throw Refusal.invalid(
                    Text.quote(address)
                            + " must be /exchange/NAME/KEY, /topic/KEY, /queue/NAME or /amq/queue/NAME, with %2F for a slash in a name");
        }
        return switch (kind) {
            case "exchange" -> new RabbitAddress(first, parts.size() > 1 ? parts.get(1) : "", false);
            case "topic" -> new RabbitAddress(TOPIC_EXCHANGE, first, false);
            default -> new RabbitAddress(null, first, kind.equals("queue"));
        };
    }

    public Address address() {
        return exchange == null ? new Address.Queue(key) : new Address.Exchange(exchange, key);
    }
}
