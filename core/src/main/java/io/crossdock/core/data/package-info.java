/** Whole data folders: backups, and checking a stopped node's files. */
@NullMarked
package io.crossdock.core.data;

import org.jspecify.annotations.NullMarked;
