package io.crossdock.amqp.v091.admin;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.NameExpression;
import io.crossdock.api.admin.NameRights;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How RabbitMQ's users, tags and permissions are written as our users and roles. The import and the management API share it. */
public final class RabbitUsers {
    public static final String ADMINISTRATOR = "administrator";
    public static final String MONITORING = "monitoring";

    private RabbitUsers() {}

    /** The role that holds a user's permissions in one virtual host. */
    public static String roleOf(String user) {
        return "rabbitmq-" + user;
    }

    /** Throws a refusal for a name that cannot be a user's here. */
    public static String checkName(String name) {
        if (UserSpec.of(name).name().equals(UserSpec.ANONYMOUS) || name.contains(":")) {
            throw Refusal.invalid("the name " + Text.quote(name) + " has another meaning here");
        }
        return name;
    }

    /** They come as a list, or as text with commas. */
    public static List<String> tags(Document user) {
        return (user.fields().get("tags") instanceof List<?> items
                        ? items.stream().map(String::valueOf)
                        : Stream.of(user.text("tags", "").split(",", -1)))
                .map(String::strip)
                .filter(tag -> !tag.isEmpty())
                .toList();
    }

    /** The built-in role that the tags stand for, if any. */
    public static List<String> rolesFor(List<String> tags) {
        return tags.contains(ADMINISTRATOR)
                ? List.of(RoleSpec.ADMIN)
                : tags.contains(MONITORING) ? List.of(RoleSpec.MONITOR) : List.of();
    }

    /** Null if it has none. A hash of no stated kind is SHA-256, as in RabbitMQ. */
    public static Users.@Nullable Password password(Document user) {
        if (!user.text("password", "").isEmpty()) {
            return new Users.Password(user.text("password", ""), false);
        }
        String hash = user.text("password_hash", "");
        String algorithm = user.text("hashing_algorithm", "sha256").replace("rabbit_password_hashing_", "");
        try {
            return hash.isEmpty() ? null : new Users.Password("rabbitmq-" + algorithm + ":" + hash, true);
        } catch (Refusal unusable) {
            throw Refusal.invalid("its password_hash is no salted SHA-256 or SHA-512 hash");
        }
    }

    public static NameRights rights(Document permission, Map<String, NameRights.Keys> keys) {
        return new NameRights(
                NameExpression.of(permission.text("configure", "")),
                NameExpression.of(permission.text("write", "")),
                NameExpression.of(permission.text("read", "")),
                keys);
    }

    /** A role belongs to one virtual host, so that variable is filled in now. */
    public static NameRights.Keys keys(Document topicPermission, String virtualHost) {
        UnaryOperator<String> read =
                field -> topicPermission.text(field, "").replace("{vhost}", NameExpression.quote(virtualHost));
        return new NameRights.Keys(read.apply("write"), read.apply("read"));
    }
}
