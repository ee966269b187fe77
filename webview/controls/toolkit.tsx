// The only file that touches @vscode/webview-ui-toolkit, which its makers have archived.

import {
  provideVSCodeDesignSystem,
  vsCodeButton,
  vsCodeCheckbox,
  vsCodeDropdown,
  vsCodeOption,
  vsCodeProgressRing,
  vsCodeTextField,
  type Checkbox as ToolkitCheckbox,
  type Dropdown,
  type TextField as ToolkitTextField,
} from '@vscode/webview-ui-toolkit';
import { h, type ComponentChildren, type VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Icon } from '../components/icon';
import './controls.css';

provideVSCodeDesignSystem().register(
  vsCodeButton(),
  vsCodeCheckbox(),
  vsCodeDropdown(),
  vsCodeOption(),
  vsCodeProgressRing(),
  vsCodeTextField(),
);

function element(
  tag: string,
  props: Record<string, unknown>,
  ...children: ComponentChildren[]
): VNode {
  return h(`vscode-${tag}`, props, ...children);
}

interface ButtonProps {
  readonly label: string;
  readonly icon?: string;
  readonly disabled?: boolean;
  readonly onClick: () => void;
}

export function Button({ label, icon, disabled, onClick }: ButtonProps): VNode {
  const start = icon && <span slot="start" class={`codicon codicon-${icon}`} aria-hidden="true" />;
  return element(
    'button',
    { appearance: 'secondary', disabled, onClick: disabled ? undefined : onClick },
    start,
    label,
  );
}

export function IconButton({
  label,
  icon,
  disabled,
  onClick,
}: ButtonProps & { readonly icon: string }): VNode {
  const props = { appearance: 'icon', 'aria-label': label, title: label, disabled };
  return element(
    'button',
    { ...props, onClick: disabled ? undefined : onClick },
    <Icon name={icon} />,
  );
}

export interface Choice<T> {
  readonly value: T;
  readonly label: string;
  readonly disabled?: boolean;
  readonly title?: string;
}

interface SelectProps<T> {
  readonly label: string;
  readonly choices: readonly Choice<T>[];
  readonly value: T;
  readonly onChange: (value: T) => void;
}

export function Select<T extends string | number>({
  label,
  choices,
  value,
  onChange,
}: SelectProps<T>): VNode {
  const ref = useRef<Dropdown>(null);
  // The dropdown loses its selection when its options change, so new options get a new dropdown.
  const key = JSON.stringify(choices);
  useEffect(() => {
    if (ref.current) ref.current.value = String(value);
  }, [value, key]);
  const changed = (): void => {
    const choice = choices.find((c) => String(c.value) === ref.current?.value);
    if (choice && choice.value !== value) onChange(choice.value);
  };
  const options = choices.map((c) =>
    element(
      'option',
      { value: String(c.value), selected: c.value === value, disabled: c.disabled, title: c.title },
      c.label,
    ),
  );
  return element(
    'dropdown',
    { key, ref, 'aria-label': label, position: 'below', onchange: changed },
    options,
  );
}

interface SearchFieldProps {
  readonly label: string;
  readonly placeholder: string;
  readonly help?: string;
  readonly value: string;
  readonly onInput: (value: string) => void;
}

export function SearchField({ label, placeholder, help, value, onInput }: SearchFieldProps): VNode {
  const oninput = (event: Event): void => {
    onInput((event.currentTarget as ToolkitTextField).value);
  };
  // The toolkit overwrites the label when the field enters the page.
  const ref = (field: Element | null): void => field?.setAttribute('aria-label', label);
  const icon = <span slot="start" class="codicon codicon-filter" aria-hidden="true" />;
  return element(
    'text-field',
    { class: 'grow', ref, title: help, placeholder, value, oninput },
    icon,
  );
}

interface CheckboxProps {
  readonly label: string;
  readonly checked: boolean;
  readonly onChange: (checked: boolean) => void;
}

export function Checkbox({ label, checked, onChange }: CheckboxProps): VNode {
  const onchange = (event: Event): void => {
    onChange((event.currentTarget as ToolkitCheckbox).checked);
  };
  return element('checkbox', { checked, onchange }, label);
}

export function Spinner(): VNode {
  return element('progress-ring', { 'aria-label': 'Loading' });
}
