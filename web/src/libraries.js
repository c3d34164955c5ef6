export const { h, render } = preact;
export const { useLayoutEffect, useMemo, useRef, useState } = preactHooks;
