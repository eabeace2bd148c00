package io.crossdock.core.broker.schema;

import io.crossdock.api.Address;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One defined schema, and where it applies. Any thread may use it. */
public final class SchemaRule {
    /** What becomes of a message that fails. */
    public enum OnFailure {
        REFUSE,
        DEAD_LETTER
    }

    static final SettingGroup GROUP = new SettingGroup();
    static final Setting<String> ADDRESS =
            GROUP.text("address", "", "What it guards: queue://NAME, log://NAME or topic://FILTER.");
    static final Setting<String> SCHEMA = GROUP.text("schema", "", "The JSON Schema.");
    static final Setting<OnFailure> ON_FAILURE =
            GROUP.choice("onFailure", OnFailure.REFUSE, "Refuse a message that fails, or dead-letter it.");
    static final Setting<String> DEAD_LETTER_QUEUE =
            GROUP.text("deadLetterQueue", QueueSettings.DEAD_LETTER_QUEUE.defaultValue(), "Where dead letters go.");

    /** Keeps each rule's verdict with the message, so that the loop reuses one that another thread reached. */
    private static final Function<Message, Map<SchemaRule, Optional<String>>> VERDICTS = SchemaRule::noVerdicts;

    final String name;
    final Settings settings;
    final @Nullable TopicFilter topics;
    final @Nullable Address guarded;
    final boolean refuses;
    final String deadLetterQueue;
    private volatile @Nullable JsonSchema schema;

    /** Throws a refusal for a bad address. */
    SchemaRule(String name, Settings settings) {
        this.name = name;
        this.settings = settings;
        String address = settings.get(ADDRESS);
        if (!address.matches("(?s)(topic|queue|log)://.+")) {
            throw Refusal.invalid(
                    "address: " + Text.quote(address) + " must be queue://NAME, log://NAME or topic://FILTER");
        }
        topics = address.startsWith("topic://") ? TopicFilter.parse(address.substring("topic://".length())) : null;
        guarded = topics == null ? Address.parse(address) : null;
        refuses = settings.get(ON_FAILURE) == OnFailure.REFUSE;
        deadLetterQueue = new Address.Queue(settings.get(DEAD_LETTER_QUEUE)).name();
    }

    @SuppressWarnings("UnusedVariable")
    private static Map<SchemaRule, Optional<String>> noVerdicts(Message message) {
        return new ConcurrentHashMap<>(2);
    }

    boolean isCompiled() {
        return schema != null;
    }

    /** It takes long the first time. */
    JsonSchema compiled() {
        JsonSchema known = schema;
        if (known == null) {
            known = new JsonSchema(settings.get(SCHEMA));
            schema = known;
        }
        return known;
    }

    /** Names the schema and the failing path, or is empty if the message is valid. */
    public Optional<String> fault(Message message) {
        return message.converted(VERDICTS).computeIfAbsent(this, rule -> {
            String fault;
            try {
                fault = compiled().fault(message.content().body());
            } catch (Refusal unreadable) {
                fault = "$: " + unreadable.detail();
            }
            return Optional.ofNullable(fault)
                    .map(where -> "the schema " + Text.quote(name) + " is not met at " + where);
        });
    }
}
