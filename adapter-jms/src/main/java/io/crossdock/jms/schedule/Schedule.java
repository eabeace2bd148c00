package io.crossdock.jms.schedule;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import io.crossdock.jms.codec.FrameCheck;
import io.crossdock.jms.codec.Inbound;
import io.crossdock.jms.codec.StoredFormat;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.activemq.command.ActiveMQMessage;
import org.jspecify.annotations.Nullable;

/**
 * A message that is sent again and again. As in ActiveMQ, each time that the cron entry names, or else the send itself,
 * starts a series: one message after the delay, and {@code repeat} more a period apart.
 *
 * @param principal who sends it, with whatever rights that has by then
 * @param repeat -1 is for ever
 * @param left how many more follow the next in this series
 */
public record Schedule(
        String principal,
        String clientId,
        Address to,
        byte[] original,
        String cron,
        long delayMillis,
        long periodMillis,
        long repeat,
        long nextMillis,
        long left) {
    /** The stored state that holds a namespace's schedules by their ids. No queue has this name. */
    public static final String GROUP = "$schedules";

    static final String JOB_ID = "scheduledJobId";
    private static final String CRON = "AMQ_SCHEDULED_CRON";
    private static final String PERIOD = "AMQ_SCHEDULED_PERIOD";
    private static final String REPEAT = "AMQ_SCHEDULED_REPEAT";
    private static final int MAX_MESSAGE_BYTES = 64 << 10;
    private static final long MAX_MILLIS = Long.MAX_VALUE / 8;
    private static final CronParser PARSER = new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));

    /** A message that is only delayed needs none, since its queue keeps it. */
    public static boolean isAskedFor(Map<String, @Nullable Object> properties) {
        return !properties.isEmpty()
                && (!Values.text(properties.get(CRON)).isEmpty() || Inbound.number(properties, REPEAT) != 0);
    }

    public static Schedule of(Session sender, Address to, byte[] original, Map<String, @Nullable Object> properties) {
        long repeat = Math.max(-1, Inbound.number(properties, REPEAT));
        long periodMillis = Math.max(0, Math.min(MAX_MILLIS, Inbound.number(properties, PERIOD)));
        long delayMillis = Math.max(0, Math.min(MAX_MILLIS, Inbound.number(properties, Inbound.DELAY)));
        if (original.length > MAX_MESSAGE_BYTES) {
            throw Refusal.tooLarge(
                    "a message with a cron or repeating schedule may have " + MAX_MESSAGE_BYTES + " bytes");
        } else if (repeat < 0 && periodMillis == 0) {
            throw Refusal.invalid("a schedule that repeats for ever needs " + PERIOD);
        }
        String cron = Values.text(properties.get(CRON)).strip();
        long startMillis = cron.isEmpty()
                ? sender.loop().nowMillis()
                : cronTime(cron, sender.loop().nowMillis());
        return new Schedule(
                sender.principal(),
                sender.client().id(),
                to,
                original,
                cron,
                delayMillis,
                periodMillis,
                repeat,
                startMillis + delayMillis,
                repeat);
    }

    private static long cronTime(String cron, long afterMillis) {
        try {
            return ExecutionTime.forCron(PARSER.parse(cron))
                    .nextExecution(Instant.ofEpochMilli(afterMillis).atZone(ZoneId.systemDefault()))
                    .orElseThrow(() -> new IllegalArgumentException("no such time will come"))
                    .toInstant()
                    .toEpochMilli();
        } catch (IllegalArgumentException e) {
            throw Refusal.invalid(CRON + " must be minute, hour, day, month and weekday, and " + Text.quote(cron)
                    + " is not: " + Text.quote(String.valueOf(e.getMessage())));
        }
    }

    /** What is left once the next message has been sent, or null. Times that were missed are not made up for. */
    @Nullable
    Schedule afterSending(long nowMillis) {
        if (left == 0 && cron.isEmpty()) {
            return null;
        }
        long onTime = nextMillis + periodMillis;
        long next = left == 0
                ? cronTime(cron, nowMillis) + delayMillis
                : onTime >= nowMillis ? onTime : nowMillis + periodMillis;
        return new Schedule(
                principal,
                clientId,
                to,
                original,
                cron,
                delayMillis,
                periodMillis,
                repeat,
                next,
                left == 0 ? repeat : Math.max(-1, left - 1));
    }

    /** Each has an id of its own, and a time to live that counts from now. */
    Message message(StoredFormat format, String id, long nowMillis) {
        ActiveMQMessage sent = (ActiveMQMessage) FrameCheck.read(original);
        Content content = withJobId(format.decode(original), id, false);
        return Message.to(to, content.withIds("ID:crossdock-schedule-" + UUID.randomUUID(), content.correlationId()))
                .origin("schedule")
                .durable(sent.isPersistent())
                .priority(sent.getPriority())
                .key(sent.getGroupID() == null ? null : sent.getGroupID().getBytes(UTF_8))
                .timestampMillis(nowMillis)
                .expiresAtMillis(
                        sent.getExpiration() > 0 && sent.getTimestamp() > 0
                                ? nowMillis + sent.getExpiration() - sent.getTimestamp()
                                : 0)
                .build();
    }

    /** An application that forwards a message must not schedule it again, so only a listing shows those properties. */
    static Content withJobId(Content content, String id, boolean listed) {
        Stream<Property> kept = content.properties().stream()
                .filter(property -> !property.name().equals(JOB_ID)
                        && (listed || !property.name().startsWith("AMQ_SCHEDULED_")));
        return content.withProperties(
                Stream.concat(kept, Stream.of(new Property(JOB_ID, id))).toList());
    }

    public StateChange storedAs(String id) {
        JsonObject json = JsonObject.of(
                "principal",
                principal,
                "clientId",
                clientId,
                "to",
                to.toString(),
                "original",
                original,
                "cron",
                cron,
                "delay",
                delayMillis,
                "period",
                periodMillis,
                "repeat",
                repeat,
                "next",
                nextMillis,
                "left",
                left);
        return StateChange.put(GROUP, id, json.toBuffer().getBytes());
    }

    static Schedule read(byte[] stored) {
        JsonObject json = new JsonObject(new String(stored, UTF_8));
        return new Schedule(
                json.getString("principal"),
                json.getString("clientId"),
                Address.parse(json.getString("to")),
                json.getBinary("original"),
                json.getString("cron"),
                json.getLong("delay"),
                json.getLong("period"),
                json.getLong("repeat"),
                json.getLong("next"),
                json.getLong("left"));
    }
}
