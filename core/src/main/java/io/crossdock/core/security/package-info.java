/** Logins and permissions. */
@NullMarked
package io.crossdock.core.security;

import org.jspecify.annotations.NullMarked;
