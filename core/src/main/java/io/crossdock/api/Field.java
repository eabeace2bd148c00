package io.crossdock.api;

import java.util.List;

/** A part of a message that some protocol has no place for. */
public enum Field {
    /** That there is no body, as distinct from an empty one. */
    ABSENT_BODY("absentBody"),
    CONTENT_TYPE("contentType"),
    PROPERTY("property"),
    /** That a property is a number or a boolean, and not text. */
    PROPERTY_TYPE("propertyType"),
    /** All but the last of the properties that share a name. */
    REPEATED_PROPERTY("repeatedProperty"),
    KEY("key"),
    MESSAGE_ID("messageId"),
    CORRELATION_ID("correlationId"),
    REPLY_TO("replyTo"),
    TYPE("type"),
    PRIORITY("priority"),
    EXPIRY("expiry");

    private final String word;

    Field(String word) {
        this.word = word;
    }

    /** As counters and the manual write it. */
    public String word() {
        return word;
    }

    boolean isIn(Message message, Content content) {
        return switch (this) {
            case ABSENT_BODY -> content.value() == null;
            case CONTENT_TYPE -> content.contentType() != null;
            case PROPERTY -> !content.properties().isEmpty();
            case PROPERTY_TYPE -> hasTypedProperty(content.properties());
            case REPEATED_PROPERTY -> hasRepeatedName(content.properties());
            case KEY -> message.key() != null;
            case MESSAGE_ID -> content.messageId() != null;
            case CORRELATION_ID -> content.correlationId() != null;
            case REPLY_TO -> content.replyTo() != null;
            case TYPE -> content.type() != null;
            case PRIORITY -> message.priority() != Message.DEFAULT_PRIORITY;
            case EXPIRY -> message.expiresAtMillis() != 0;
        };
    }

    private static boolean hasTypedProperty(List<Property> properties) {
        for (Property property : properties) {
            if (!(property.value() instanceof String || property.value() instanceof Property.Untyped)) {
                return true;
            }
        }
        return false;
    }

    private static boolean hasRepeatedName(List<Property> properties) {
        return properties.size() > 1
                && properties.stream().map(Property::name).distinct().count() < properties.size();
    }
}
