package io.crossdock.api.admin;

import io.crossdock.api.Grant;
import io.crossdock.api.Refusal;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the holders of a role may do, as {@link Grant#parse} reads it, and what they may not, as {@link Denial#parse} does. */
public record RoleSpec(
        String name,
        List<String> send,
        List<String> receive,
        List<String> manage,
        List<String> deny,
        UserSpec.Source source,
        @Nullable NameRights names) {
    /** Built in: may do anything. */
    public static final String ADMIN = "admin";
    /** Built in: sees every definition and figure, and no message. */
    public static final String MONITOR = "monitor";

    public RoleSpec {
        UserSpec.checkName("role", name);
        if (isBuiltIn(name)) {
            throw Refusal.invalid("the role " + name + " is built in, and cannot be defined");
        }
        send = checked("send", send, Grant::parse);
        receive = checked("receive", receive, Grant::parse);
        manage = checked("manage", manage, Grant::parse);
        deny = checked("deny", deny, Denial::parse);
    }

    /** A role that has only patterns. */
    public RoleSpec(
            String name,
            List<String> send,
            List<String> receive,
            List<String> manage,
            List<String> deny,
            UserSpec.Source source) {
        this(name, send, receive, manage, deny, source, null);
    }

    /** A role that denies nothing. */
    public RoleSpec(String name, List<String> send, List<String> receive, List<String> manage, UserSpec.Source source) {
        this(name, send, receive, manage, List.of(), source);
    }

    public RoleSpec withNames(@Nullable NameRights value) {
        return new RoleSpec(name, send, receive, manage, deny, source, value);
    }

    public static boolean isBuiltIn(String name) {
        return name.equals(ADMIN) || name.equals(MONITOR);
    }

    private static List<String> checked(String field, List<String> patterns, Consumer<String> parser) {
        try {
            patterns.forEach(parser);
        } catch (Refusal refusal) {
            throw refusal.within(field);
        }
        return List.copyOf(patterns);
    }
}
