package io.crossdock.jms.artemis.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.ReplyTokens;
import java.util.Objects;
import java.util.stream.Stream;

/** Takes from a client's message what routing and queues act on. The body is left alone. */
public final class CoreInbound {
    private CoreInbound() {}

    /** In a last-value queue the key is the name of the value, and elsewhere it is first of all the group. */
    public static Message message(CoreFormat format, CoreMessage sent, Address to) {
        String key = Stream.of("_AMQ_LVQ_NAME", CoreMessage.GROUP)
                .map(sent::text)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        String repeat = sent.text("_AMQ_DUPL_ID");
        Message message = Message.to(to, format, sent.body())
                .request(sent.properties().get(CoreMessage.REPLY_TO) != null)
                .durable(sent.durable())
                .priority(sent.priority())
                .key(key == null ? null : key.getBytes(UTF_8))
                .duplicateId(
                        repeat != null ? repeat : sent.userId() == null ? null : CoreMessage.messageId(sent.userId()))
                .endsKey(sent.properties().get(CoreMessage.GROUP_SEQUENCE) instanceof Integer number && number < 0)
                .deduplicated(repeat != null)
                .timestampMillis(Math.max(0, sent.timestampMillis()))
                .expiresAtMillis(Math.max(0, sent.expiresAtMillis()))
                .deliverAtMillis(
                        sent.properties().get("_AMQ_SCHED_DELIVERY") instanceof Number time
                                ? Math.max(0, time.longValue())
                                : 0)
                .build();
        return to instanceof Address.Queue && ReplyTokens.isToken(to.name()) ? asReply(message, sent) : message;
    }

    /**
     * This client can show only a UUID as a message's id, so a responder that echoes it would not match its request. The
     * true id therefore travels after the reply token, and takes the place of the one that was made from it.
     */
    private static Message asReply(Message message, CoreMessage sent) {
        String address = String.valueOf(sent.address());
        int at = address.indexOf(CoreNames.REQUEST_ID);
        String requestId = address.substring(at + 1);
        if (at < 0
                || !CoreMessage.messageId(CoreOutbound.userId(requestId))
                        .equals(sent.text(CoreMessage.CORRELATION_ID))) {
            return message;
        }
        Content content = message.sentContent();
        return message.toBuilder(content.withIds(content.messageId(), requestId))
                .build();
    }
}
