package io.crossdock.api.admin;

import io.crossdock.api.Grant;
import io.crossdock.api.Refusal;
import java.util.List;

/** What the holders of a role may do. Each list holds what {@link Grant#parse} reads. */
public record RoleSpec(
        String name, List<String> send, List<String> receive, List<String> manage, UserSpec.Source source) {
    /** Built in: may do anything. */
    public static final String ADMIN = "admin";
    /** Built in: sees every definition and figure, and no message. */
    public static final String MONITOR = "monitor";

    public RoleSpec {
        UserSpec.checkName("role", name);
        if (isBuiltIn(name)) {
            throw Refusal.invalid("the role " + name + " is built in, and cannot be defined");
        }
        send = checked("send", send);
        receive = checked("receive", receive);
        manage = checked("manage", manage);
    }

    public static boolean isBuiltIn(String name) {
        return name.equals(ADMIN) || name.equals(MONITOR);
    }

    private static List<String> checked(String action, List<String> patterns) {
        try {
            patterns.forEach(Grant::parse);
        } catch (Refusal refusal) {
            throw refusal.within(action);
        }
        return List.copyOf(patterns);
    }
}
