package io.crossdock.api.admin;

import io.crossdock.api.Grant;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One entry of a role's {@code deny}, such as {@code receive topic://payroll/#}. */
public record Denial(String action, String pattern) {
    private static final Pattern FORM = Pattern.compile("(send|receive|manage) +(\\S.*)");

    public static Denial parse(String rule) {
        Matcher form = FORM.matcher(rule);
        if (!form.matches()) {
            throw Refusal.invalid(Text.quote(rule) + " must look like 'receive topic://a/#' or 'send queue://b*'");
        }
        if (rule.contains("${clientId}")) {
            throw Refusal.invalid(Text.quote(rule) + " cannot hold ${clientId}, since a client picks its own id");
        }
        Grant.parse(form.group(2));
        return new Denial(form.group(1), form.group(2));
    }
}
