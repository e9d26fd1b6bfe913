{ A second implementation of the Delphi repository's layout, in typed files.

    repository write FOLDER    writes one of 2, 3 and 4 planes, by the formulas below
    repository read FOLDER     reads one, and fails unless it holds those same numbers

  Compile with -dSINGLE, -dREAL48, -dDOUBLE or -dEXTENDED to choose the real type. }
program repository;
{$mode delphi}

type
{$if defined(SINGLE)}   R = Single;
{$elseif defined(REAL48)} R = Real48;
{$elseif defined(DOUBLE)} R = Double;
{$else}                 R = Extended;
{$endif}
  TCell = packed record
    Theta: R;
    Person: LongInt;
  end;

const
  Planes: array[0..3] of LongInt = (1, 2, 3, 4);
  Windows: array[1..3] of Integer = (7, 7, 5);

var
  Writing: Boolean;
  Folder: string;

{$ifdef REAL48}
{ Free Pascal converts from Real48 but not to it. So take the bits from a Double, and have its own
  conversion confirm them. }
function ToReal(Value: Double): R;
var
  Bits: QWord;
  Back: Double;
  I: Integer;
begin
  Move(Value, Bits, SizeOf(Bits));
  FillChar(Result, SizeOf(Result), 0);
  if Value <> 0 then
  begin
    Result[0] := ((Bits shr 52) and $7FF) - 1023 + 129;
    for I := 1 to 5 do
      Result[I] := (Bits shr (5 + 8 * I)) and $FF;
    Result[5] := (Result[5] and $7F) or ((Bits shr 56) and $80);
  end;
  Back := Result;
  if Back <> Value then
    Halt(3);
end;
{$else}
function ToReal(Value: Double): R;
begin
  Result := Value;
end;
{$endif}

procedure Expect(Condition: Boolean; const What: string);
begin
  if not Condition then
  begin
    WriteLn('unexpected ', What);
    Halt(1);
  end;
end;

function Same(Stored: R; Value: Double): Boolean;
var
  Plain: Double;
begin
  Plain := Stored;
  Result := Plain = Value;
end;

type
  TReals = file of R;

procedure Transfer(var F: TReals; Value: Double);
var
  Stored: R;
begin
  Stored := ToReal(Value);
  if Writing then Write(F, Stored) else Read(F, Stored);
  Expect(Same(Stored, Value), 'weight');
end;

procedure TransferWeights(Stage: Integer);
var
  F: TReals;
  Plane, Input, Row, Column: Integer;
begin
  Assign(F, Folder + '/weights' + Chr(Ord('0') + Stage) + '.dat');
  if Writing then Rewrite(F) else Reset(F);
  for Plane := 0 to Planes[Stage] - 1 do
  begin
    for Input := 0 to Planes[Stage - 1] - 1 do
      for Row := 0 to Windows[Stage] - 1 do
        for Column := 0 to Windows[Stage] - 1 do
          Transfer(F, (Stage - 1) * 4096 + Plane * 512 + Input * 64 + Row - 2 + Column / 64);
    Transfer(F, 12345.5 * Stage + Plane);
  end;
  Expect(Eof(F), 'length of a weight file');
  Close(F);
end;

procedure TransferCells(Stage: Integer);
var
  F: file of TCell;
  Cell: TCell;
  Plane, Person: Integer;
begin
  Assign(F, Folder + '/clayer' + Chr(Ord('0') + Stage) + '.dat');
  if Writing then Rewrite(F) else Reset(F);
  for Plane := 0 to Planes[Stage] - 1 do
  begin
    if Stage = 3 then Person := (Plane + 2) mod 3 else Person := 0;
    Cell.Theta := ToReal(Stage / 4 + Plane / 128);
    Cell.Person := Person;
    if Writing then Write(F, Cell) else Read(F, Cell);
    Expect(Same(Cell.Theta, Stage / 4 + Plane / 128) and (Cell.Person = Person), 'C-cell');
  end;
  Expect(Eof(F), 'length of a C-layer file');
  Close(F);
end;

var
  Counts: file of LongInt;
  Stage, Count: LongInt;
begin
  Writing := ParamStr(1) = 'write';
  Folder := ParamStr(2);
  Assign(Counts, Folder + '/planes.dat');
  if Writing then Rewrite(Counts) else Reset(Counts);
  for Stage := 1 to 3 do
  begin
    Count := Planes[Stage];
    if Writing then Write(Counts, Count) else Read(Counts, Count);
    Expect(Count = Planes[Stage], 'plane count');
    TransferWeights(Stage);
    TransferCells(Stage);
  end;
  Close(Counts);
end.
