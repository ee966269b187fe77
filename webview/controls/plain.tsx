// Controls that the toolkit lacks.

import type { ComponentChildren, VNode } from 'preact';
import './controls.css';

interface SliderProps {
  readonly label: string;
  readonly min: number;
  readonly max: number;
  readonly step: number;
  readonly value: number;
  readonly onInput: (value: number) => void;
}

export function Slider({ label, onInput, ...range }: SliderProps): VNode {
  return (
    <input
      class="slider"
      type="range"
      aria-label={label}
      {...range}
      onInput={(event) => {
        onInput(event.currentTarget.valueAsNumber);
      }}
    />
  );
}

interface PressProps {
  readonly title?: string | undefined;
  readonly onClick: () => void;
  readonly children: ComponentChildren;
}

/** A small button, which stays down if `pressed` is given. */
export function Chip({
  pressed,
  title,
  onClick,
  children,
}: PressProps & { readonly pressed?: boolean }): VNode {
  return (
    <button class="chip" type="button" aria-pressed={pressed} title={title} onClick={onClick}>
      {children}
    </button>
  );
}

export function Link({ title, onClick, children }: PressProps): VNode {
  return (
    <button class="link" type="button" title={title} onClick={onClick}>
      {children}
    </button>
  );
}

interface TabsProps<T extends string> {
  readonly tabs: readonly T[];
  readonly current: T;
  /** A number beside a tab's name, where it is above 0. */
  readonly counts?: Partial<Record<T, number>>;
  readonly onChange: (tab: T) => void;
}

export function Tabs<T extends string>({ tabs, current, counts, onChange }: TabsProps<T>): VNode {
  return (
    <div class="tabs" role="tablist">
      {tabs.map((tab) => (
        <button
          key={tab}
          type="button"
          role="tab"
          aria-selected={tab === current}
          onClick={() => {
            onChange(tab);
          }}
        >
          {tab}
          {Boolean(counts?.[tab]) && ` (${counts?.[tab] ?? 0})`}
        </button>
      ))}
    </div>
  );
}
