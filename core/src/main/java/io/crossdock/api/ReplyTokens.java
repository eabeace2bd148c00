package io.crossdock.api;

import org.jspecify.annotations.Nullable;

/**
 * Across protocols a reply address is a signed token, {@code crossdock-reply.ID}, which is legal as a queue, a topic and
 * a log. Core makes one when a request is published, and follows it when a session publishes to it.
 */
public final class ReplyTokens {
    public static final String PREFIX = "crossdock-reply.";

    /** Starts the names of queues that only a token leads to, also for a responder of the requester's protocol. */
    public static final String QUEUE_PREFIX = QueueSpec.RESERVED_PREFIX + "reply/";

    private static final String AS_LEVELS = "crossdock-reply/";

    private ReplyTokens() {}

    public static boolean isToken(String name) {
        return name.startsWith(PREFIX);
    }

    /** The token that an address spells in any protocol's way, or null. */
    public static @Nullable String in(Address address) {
        String name = address.name();
        if (address instanceof Address.Exchange exchange) {
            return name.endsWith(ExchangeSpec.BY_NAME) && isToken(exchange.key()) ? exchange.key() : null;
        }
        if (address instanceof Topic && name.startsWith(AS_LEVELS)) {
            return PREFIX + name.substring(AS_LEVELS.length());
        }
        return isToken(name) ? name : null;
    }

    /**
     * A request as a responder of another protocol sees it. Its correlation id is text, which every client echoes
     * unharmed. Some responders echo the message id instead, so either id stands in for a missing other.
     */
    static Content forResponder(Content request, String token) {
        Object id = request.correlationId() != null ? request.correlationId() : request.messageId();
        String text = id == null ? null : Values.text(id);
        Object messageId = request.messageId() != null ? request.messageId() : text;
        return request.asRequest(messageId, text, new Address.Queue(token));
    }
}
